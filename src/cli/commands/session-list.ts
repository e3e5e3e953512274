import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { HoldfastClient, SessionView } from '../../client/index.js';
import { asShellWord } from '../../text/shell-quote.js';
import { connect } from '../connect.js';
import { withMetaFilter, type MetaOptions } from '../metadata-flag.js';
import { positiveNumber } from '../numbers.js';
import { printJson, tell, wantsJson } from '../terminal/output.js';
import { printSessions } from '../terminal/session-tree.js';

interface ListOptions extends MetaOptions {
  search?: string;
  cwd?: string;
  limit?: number;
  after?: string;
  all?: boolean;
}

const PAGE = 20;
const MOST_SIBLINGS = 20;

export function addSessionList(sessions: Command): void {
  withMetaFilter(sessions.command('list', { isDefault: true }))
    .description('list sessions, the latest active first, each with its tree of agents')
    .option('--search <text>', 'only those with all of these words in their name, title or transcript')
    .option('--cwd <dir>', 'only those that work in this folder')
    .option('--limit <count>', `how many a page has (default: ${PAGE}; with --json, all)`, positiveNumber)
    .option('--after <cursor>', 'the next page, as the end of a page names it')
    .option('--all', `list every agent, not only ${MOST_SIBLINGS} of each parent`)
    .action(list);
}

async function list({ search, cwd, meta, limit, after, all }: ListOptions): Promise<void> {
  const client = await connect();
  const filter = { search, cwd: cwd === undefined ? undefined : folderOf(cwd), metadata: meta };
  if (wantsJson()) {
    if ((limit ?? after) !== undefined)
      return printJson(await client.sessions.page({ ...filter, order: 'active', limit, after }));
    const listed = await client.sessions.list({ ...filter, order: 'oldest' });
    return printJson({ sessions: listed.sort((a, b) => b.lastActiveAt.localeCompare(a.lastActiveAt)) });
  }
  // An agent has the labels of the turn that made it, which its session may have lost since.
  const top = meta === undefined;
  const page = await client.sessions.page({ ...filter, top, order: 'active', limit: limit ?? PAGE, after });
  if (page.sessions.length === 0) {
    const isNarrowed = (search ?? cwd ?? meta ?? after) !== undefined;
    return tell(
      isNarrowed ? 'No session matches.' : 'There are no sessions. Start one with: holdfast run PROMPT',
    );
  }
  const agents = top && search === undefined ? await agentsOf(client, page.sessions) : [];
  printSessions([...page.sessions, ...agents], all ? Infinity : MOST_SIBLINGS);
  if (page.next) tell(`There are more. For the next page, add: --after ${asShellWord(page.next)}`);
}

/** It may be gone by now, or on another host. */
function folderOf(cwd: string): string {
  return existsSync(cwd) ? realpathSync(cwd) : resolve(cwd);
}

async function agentsOf(client: HoldfastClient, roots: SessionView[]): Promise<SessionView[]> {
  const trees: SessionView[][] = [];
  for (const { id } of roots.filter(({ agents }) => agents > 0)) {
    const below = await client.sessions.list({ root: id, order: 'oldest' });
    trees.push(below.map((agent) => ({ ...agent, parent: agent.parent ?? id })));
  }
  return trees.flat();
}
