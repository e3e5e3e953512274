import { sessionsOwnedBy } from './owners.js';
import { findBy, insertInto, selectFirst, selectMany, updateBy } from './queries.js';
import type { McpCallsTable, McpCallState } from './tables/mcp-calls.js';

export type McpCall = McpCallsTable;

export const insertMcpCall = insertInto('mcpCalls');
export const updateMcpCall = updateBy('mcpCalls', 'turnId');
export const findMcpCall = findBy('mcpCalls', 'turnId');

export const mcpCallOfRequest = selectFirst((db, request: string) =>
  db.selectFrom('mcpCalls').selectAll().where('request', '=', request).orderBy('askedAt', 'desc').limit(1),
);

interface Wanted {
  identity: string;
  states: McpCallState[];
  /** Leaves out turns that ended before this. */
  since: number;
  /** An agent's token, which has only the sessions that are still its own. */
  owner?: string;
}

/** Oldest first. */
export const likeMcpCalls = selectMany((db, { identity, states, since, owner }: Wanted) =>
  db
    .selectFrom('mcpCalls')
    .innerJoin('turns', 'turns.id', 'mcpCalls.turnId')
    .selectAll('mcpCalls')
    .where('identity', '=', identity)
    .where('mcpCalls.state', 'in', states)
    .where((where) => where.or([where('finishedAt', 'is', null), where('finishedAt', '>=', since)]))
    .$if(owner !== undefined, (rows) => rows.where('sessionId', 'in', sessionsOwnedBy(db, owner ?? '')))
    .orderBy('createdAt')
    .orderBy('position'),
);
