import type { Command } from 'commander';
import type { RedoOptions } from '../jobs/redo.js';

export function addRevertCommand(job: Command): void {
  withDropCommit(job.command('revert'))
    .description("take items' changes off the branch, and follow that to its end")
    .argument('<id>')
    .argument('[item...]', 'its key, or else its position')
    .option('--pattern <id>', 'the items of a pattern that "job patterns" showed; may be repeated', collect)
    .option('--detach', 'return once the revert is accepted')
    .action(async (id: string, items: string[], options: RedoOptions) =>
      (await import('../jobs/redo.js')).revertItems(id, items, options),
    );
}

export function withRedoOptions(retry: Command): Command {
  return withDropCommit(
    retry
      .option(
        '--only <glob>',
        'redo the items with such keys instead, landed ones too; may be repeated',
        collect,
      )
      .option(
        '--pattern <id>',
        'redo the items of a pattern that "job patterns" showed instead; may be repeated',
        collect,
      )
      .option('--unchanged', 'redo the items that changed nothing instead')
      .option('--canary', "redo the canary's items instead, and ask again"),
  );
}

function withDropCommit(command: Command): Command {
  return command.option(
    '--drop-commit <hash>',
    "leave a person's commit out of the rebuilt branch; may be repeated",
    collect,
  );
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
