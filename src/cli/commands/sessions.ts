import type { Command } from 'commander';
import { connect } from '../connect.js';
import { wantsJson } from '../flags.js';
import { printJson, printTable } from '../terminal/output.js';
import { addSessionActions } from './session-actions.js';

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

  addSessionActions(program, sessions);
}
