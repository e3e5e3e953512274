import type { Command } from 'commander';
import type { HoldfastEvent } from '../../client/index.js';
import { connect } from '../connect.js';
import { wantsJson } from '../flags.js';
import { printJson, printTable } from '../terminal/output.js';

export function addSessionCommands(program: Command): void {
  const sessions = program.command('sessions').description('list sessions, and what each waits for');
  sessions
    .command('list', { isDefault: true })
    .description('list sessions')
    .action(async (_options: unknown, command: Command) => {
      const listed = (await (await connect()).sessions.list()).sort((a, b) =>
        a.createdAt.localeCompare(b.createdAt),
      );
      if (wantsJson(command)) return printJson({ sessions: listed });
      const rows = listed.map(({ id, status, turn = '', cwd, waitingFor }) => [
        id,
        status,
        turn,
        cwd,
        waitingFor.join(', '),
      ]);
      printTable(['SESSION', 'STATUS', 'TURN', 'DIRECTORY', 'WAITS FOR'], rows);
    });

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
