import { z } from 'zod';
import { InputError } from '../../config/input-error.js';
import { requireDirectory } from '../../config/require-directory.js';
import { parseModelName } from '../../models/model-name.js';
import { readSettings } from '../../pipeline/scope.js';
import { fromJson } from '../../store/json.js';
import { findSession } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { checkToolNames, definitionOf, offeredTools } from '../../tools/pool.js';
import type { Tool } from '../../tools/tool.js';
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
  type ToolView,
} from '../schemas/tools.js';
import { readToolsQuery } from '../tools-query.js';
import { isoTime } from '../views.js';

const LATEST_CALLS = 50;
const INPUT_CHARS = 200;

export const toolRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/v1/tools',
    summary: 'List the tools for a directory or session, and permission flags',
    response: toolsView,
    handle: (api, { http }) => listTools(api, readToolsQuery(http.req.url)),
  }),
  route({
    method: 'POST',
    path: '/v1/tools/list',
    summary: "List the tools, with the caller's own environment",
    body: toolsRequest,
    response: toolsView,
    handle: (api, { body }) => listTools(api, body),
  }),
  route({
    method: 'GET',
    path: '/v1/tools/calls',
    summary: 'List the calls that the latest turns began with, newest first',
    query: callsQuery,
    response: z.object({ calls: z.array(callView) }),
    handle: async ({ store }, { query }) => ({ calls: await listCalls(store.db, query) }),
  }),
];

async function listTools(api: Api, request: ToolsRequest): Promise<ToolsView> {
  const { session: sessionId, cwd, defaultCwd, env, model, ...flags } = request;
  const session = sessionId === undefined ? undefined : await findSession(api.store.db, sessionId);
  const directory = cwd ?? session?.workspace ?? defaultCwd;
  if (directory === undefined) throw new InputError('Give a `cwd`, or a `session` that exists.');
  if (model !== undefined) parseModelName(model);
  checkToolNames(api.tools, flags.tools ?? []);
  const workspace = requireDirectory(directory, 'The working directory');
  const settings = readSettings(api, workspace, flags, env ?? api.env);
  return {
    cwd: workspace,
    mode: flags.mode ?? session?.mode ?? undefined,
    tools: offeredTools(api.tools, settings).map(viewTool),
    notices: settings.notices,
  };
}

function viewTool(tool: Tool): ToolView {
  // A trait that looks at this input throws, and so fails closed. Only one that holds for every input is true.
  const { proxy: anyInput, revoke } = Proxy.revocable({}, {});
  revoke();
  const { name, description, input_schema } = definitionOf(tool);
  return {
    name,
    description,
    input_schema,
    readOnly: tool.isReadOnly(anyInput),
    unconfined: tool.unconfined ?? false,
  };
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
