import type { Command } from 'commander';
import { connect } from '../connect.js';
import { wantsJson } from '../flags.js';
import { printJson, printTable } from '../terminal/output.js';
import { treeRows } from '../terminal/session-tree.js';
import { addSessionActions } from './session-actions.js';

const MOST_SIBLINGS = 20;

export function addSessionCommands(program: Command): void {
  const sessions = program.command('sessions').description('list sessions, and what each waits for');
  sessions
    .command('list', { isDefault: true })
    .description('list sessions, each with its tree of agents')
    .option('--all', `list every agent, not only ${MOST_SIBLINGS} of each parent`)
    .action(async (options: { all?: boolean }, command: Command) => {
      const listed = (await (await connect()).sessions.list()).sort((a, b) =>
        a.createdAt.localeCompare(b.createdAt),
      );
      if (wantsJson(command)) return printJson({ sessions: listed });
      printTable(
        ['SESSION', 'STATUS', 'TURN', 'WAITS FOR', 'ABOUT'],
        treeRows(listed, options.all ? Infinity : MOST_SIBLINGS),
      );
    });

  addSessionActions(program, sessions);
}
