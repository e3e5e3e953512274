import type { Command } from 'commander';
import type { HoldfastEvent } from '../../client/index.js';
import { connect } from '../connect.js';
import { wantsJson } from '../flags.js';
import { printJson } from '../terminal/output.js';

export function addLogCommands(program: Command): void {
  program
    .command('logs')
    .description("show a session's events")
    .argument('<session>')
    .option('-f, --follow', 'go on showing them as they happen (with --json, one object a line)')
    .option('--after <id>', 'start after the event with this id', Number)
    .action(
      async (
        session: string,
        { follow = false, after }: { follow?: boolean; after?: number },
        command: Command,
      ) => {
        const { EventPrinter } = await import('../terminal/events.js');
        const printer = new EventPrinter(process.stdout, true);
        const json = wantsJson(command);
        const events: HoldfastEvent[] = [];
        for await (const event of (await connect()).events({ session, follow, after })) {
          if (!json) printer.print(event);
          else if (follow) printJson(event);
          else events.push(event);
        }
        if (json) printJson({ events });
        printer.endLine();
      },
    );
}
