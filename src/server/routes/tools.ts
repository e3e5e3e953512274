import { z } from 'zod';
import { InputError } from '../../config/input-error.js';
import { requireDirectory } from '../../config/require-directory.js';
import { parseModelName } from '../../models/model-name.js';
import { readSettings } from '../../pipeline/scope.js';
import { lacksRecord } from '../../pool/record.js';
import { fromJson } from '../../store/json.js';
import { findSession } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { checkToolNames } from '../../tools/pool.js';
import type { Caller } from '../access/caller.js';
import { limitFlags } from '../access/limits.js';
import { jobSessionPrefix } from '../mcp/sessions.js';
import { route, type Api, type Route } from '../route.js';
import {
  callsQuery,
  callView,
  toolsRequest,
  toolsView,
  type CallsQuery,
  type CallView,
  type ToolsRequest,
  type ToolsView,
} from '../schemas/tools.js';
import { listWithExternal } from '../tools/external.js';
import { readToolsQuery, toolsQuery } from '../tools/query.js';
import { viewPool, type PoolView } from '../tools/view.js';
import { isoTime } from '../views.js';

const LATEST_CALLS = 50;
const INPUT_CHARS = 200;

export const toolRoutes: Route[] = [
  route({
    id: 'listTools',
    method: 'GET',
    path: '/v1/tools',
    summary: 'List the tools for a directory or session, and permission flags',
    // Listing them starts the MCP servers that the caller names.
    role: 'operator',
    documentedQuery: toolsQuery,
    response: toolsView,
    handle: (api, { http, caller }) => listTools(api, caller, readToolsQuery(http.req.url)),
  }),
  route({
    id: 'listToolsWithEnvironment',
    method: 'POST',
    path: '/v1/tools/list',
    summary: "List the tools, with the caller's own environment",
    body: toolsRequest,
    response: toolsView,
    handle: (api, { body, caller }) => listTools(api, caller, body),
  }),
  route({
    id: 'listLatestCalls',
    method: 'GET',
    path: '/v1/tools/calls',
    summary: 'List the calls that the latest turns began with, newest first',
    query: callsQuery,
    response: z.object({ calls: z.array(callView) }),
    handle: async ({ store }, { query }) => ({ calls: await listCalls(store.db, query) }),
  }),
];

async function listTools(api: Api, caller: Caller, request: ToolsRequest): Promise<ToolsView> {
  limitFlags(caller, request);
  const { session: sessionId, cwd, defaultCwd, env = api.env, model, external = 'fresh', ...flags } = request;
  const session = sessionId === undefined ? undefined : await findSession(api.store.db, sessionId);
  const directory = cwd ?? session?.workspace ?? defaultCwd;
  if (directory === undefined) throw new InputError('Give a `cwd`, or a `session` that exists.');
  if (model !== undefined) parseModelName(model);
  checkToolNames(api.tools, flags.tools ?? []);
  const workspace = requireDirectory(directory, 'The working directory');
  const settings = readSettings(api, workspace, flags, env);
  const place = { cwd: workspace, mode: flags.mode ?? session?.mode ?? undefined };
  const builtIn = viewPool(api.tools, settings);
  if (external === 'none' || !lacksRecord(settings)) return { ...place, ...builtIn };
  const pool = await listWithExternal(
    { settings, env, holdfastHome: api.home.root },
    external === 'fresh',
  ).catch((error: Error): PoolView => ({
    ...builtIn,
    notices: [...builtIn.notices, `MCP and custom tools are left out: ${error.message}`],
  }));
  return { ...place, ...pool };
}

async function listCalls(db: Db, { session, job }: CallsQuery): Promise<CallView[]> {
  if ((session === undefined) === (job === undefined))
    throw new InputError('Give either `session` or `job`.');
  const prefix = jobSessionPrefix(session ?? '');
  const rows = await db
    .selectFrom('turns')
    .innerJoin('calls', 'calls.turnId', 'turns.id')
    .leftJoin('jobs', 'jobs.callerTurn', 'turns.id')
    .select(['turns.id', 'turns.sessionId', 'turns.status', 'turns.createdAt', 'calls.name', 'calls.input'])
    .select('jobs.id as job')
    .where('calls.step', '=', 0)
    .where((where) =>
      session === undefined
        ? where('jobs.id', '=', job ?? '')
        : where('turns.sessionId', '=', session).or(
            where.between('turns.sessionId', `${prefix}0`, `${prefix}g`),
          ),
    )
    .orderBy('turns.createdAt', 'desc')
    .limit(LATEST_CALLS)
    .execute();
  return rows.map((row) => ({
    session: row.sessionId,
    turn: row.id,
    tool: fromJson(row.name),
    input: (JSON.stringify(fromJson(row.input).input) ?? '').slice(0, INPUT_CHARS).toWellFormed(),
    status: row.status === 'queued' ? 'running' : row.status,
    job: row.job ?? undefined,
    createdAt: isoTime(row.createdAt),
  }));
}
