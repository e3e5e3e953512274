import { z } from 'zod';
import { next, numberedPage, paged, timedCursor, timedPage, wait as waitMs } from '../../contract/basics.js';
import { metadataFilter } from '../../contract/metadata.js';
import {
  scriptCallFilter,
  scriptCallsPage as callsPageView,
  scriptLogPage,
  scriptPhaseView,
  scriptRequest,
  scriptResumption,
  scriptSourceView,
  scriptSummary,
  scriptView,
  type ScriptView,
} from '../../contract/scripts.js';
import { PAUSED_BY_HAND, pauseScript } from '../../lifecycle/script-status.js';
import { cancelScript } from '../../lifecycle/scripts.js';
import { resumeScript } from '../../scripts/resume.js';
import { submitScript } from '../../scripts/submit.js';
import { summarizeScript, viewCall, viewPhases, viewScript } from '../../scripts/views.js';
import { ConflictError, found } from '../../store/errors.js';
import { fromJson } from '../../store/json.js';
import { scriptCallsPage } from '../../store/script-progress.js';
import {
  findScript,
  getScriptTexts,
  logLength,
  logPage,
  scriptsPage,
  updateScript,
  type Script,
} from '../../store/scripts.js';
import type { Db } from '../../store/store.js';
import { addSubmitter } from '../../store/submitters.js';
import { topic } from '../../store/topics.js';
import { watchStore } from '../../store/watch.js';
import { limitFlags } from '../access/limits.js';
import { admitResumption, admitScript } from '../admit-script.js';
import { route, type Api, type Route } from '../route.js';
import { isoTime } from '../views.js';

export const scriptRoutes: Route[] = [
  route({
    id: 'submitScript',
    method: 'POST',
    path: '/v1/scripts',
    summary: 'Start a run of a script',
    // All that a script does passes the pipeline, as a turn's calls do.
    agents: 'scoped',
    keyed: true,
    body: scriptRequest,
    response: scriptView,
    async handle(api, { body, caller, once }) {
      limitFlags(caller, body);
      const earlier = await once.earlier<string>();
      if (earlier !== undefined) return show(api, earlier);
      const submission = await admitScript(api, body, caller);
      return show(api, await once.write((tx) => submitScript(tx, submission).then(() => submission.id)));
    },
  }),
  route({
    id: 'listScripts',
    method: 'GET',
    path: '/v1/scripts',
    summary: 'List runs of scripts, the newest first',
    agents: 'scoped',
    query: z.object({ ...timedPage, metadata: metadataFilter }),
    response: z.object({ scripts: z.array(scriptSummary), next }),
    async handle({ store: { db } }, { query, caller: { agent } }) {
      const fetched = await scriptsPage(db, { ...query, owner: agent?.owner });
      const { rows, ...more } = paged(fetched, query.limit, timedCursor);
      return { scripts: await Promise.all(rows.map((run) => summarizeScript(db, run))), ...more };
    },
  }),
  route({
    id: 'getScript',
    method: 'GET',
    path: '/v1/scripts/:id',
    summary: 'Get a run, or wait for it to end or pause',
    agents: 'script',
    query: z.object({ wait: waitMs.describe('Milliseconds') }),
    response: scriptView,
    async handle(api, { params: { id }, query: { wait }, signal }) {
      const isAtRest = async (): Promise<true | undefined> =>
        (await requireScript(api.store.db, id)).status !== 'running' || undefined;
      await watchStore(api.store, isAtRest, {
        topics: [topic('script.changed', id)],
        timeoutMs: wait,
        signal,
      });
      return show(api, id);
    },
  }),
  route({
    id: 'getScriptSource',
    method: 'GET',
    path: '/v1/scripts/:id/source',
    summary: "Get a run's script and arguments",
    agents: 'script',
    response: scriptSourceView,
    handle: async ({ store: { db } }, { params }) =>
      fromJson((await getScriptTexts(db, (await requireScript(db, params.id)).id)).input),
  }),
  route({
    id: 'listScriptPhases',
    method: 'GET',
    path: '/v1/scripts/:id/phases',
    summary: "List a run's phases, with their agents' counts and spend",
    agents: 'script',
    response: z.object({ phases: z.array(scriptPhaseView) }),
    handle: async ({ store: { db } }, { params }) => ({
      phases: await viewPhases(db, await requireScript(db, params.id)),
    }),
  }),
  route({
    id: 'listScriptCalls',
    method: 'GET',
    path: '/v1/scripts/:id/calls',
    summary: "List a run's agents and other calls, in the order asked",
    agents: 'script',
    query: scriptCallFilter.extend(numberedPage),
    response: callsPageView,
    async handle({ store: { db } }, { params: { id }, query }) {
      const run = await requireScript(db, id);
      const calls = (await scriptCallsPage(db, run, query)).map((row) => viewCall(run, row));
      const { rows, ...more } = paged(calls, query.limit, ({ position }) => String(position));
      return { calls: rows, ...more };
    },
  }),
  route({
    id: 'getScriptLog',
    method: 'GET',
    path: '/v1/scripts/:id/log',
    summary: "Get a page of a run's log",
    agents: 'script',
    query: z.object({
      ...numberedPage,
      last: z.stringbool().optional().describe('Only the last `limit` entries'),
    }),
    response: scriptLogPage,
    async handle({ store: { db } }, { params: { id }, query: { after, limit, last } }) {
      await requireScript(db, id);
      const from = Math.max(Number(after ?? 0), last ? (await logLength(db, id)) - limit : 0);
      const { rows, ...more } = paged(await logPage(db, id, from, limit), limit, (row) =>
        String(row.position),
      );
      const entries = rows.map(({ position, kind, text, at }) => ({
        position,
        kind,
        text: fromJson(text),
        at: isoTime(at),
      }));
      return { entries, ...more };
    },
  }),
  route({
    id: 'pauseScript',
    method: 'POST',
    path: '/v1/scripts/:id/pause',
    summary: 'Start nothing more, and hold each agent before its next request',
    response: scriptView,
    async handle(api, { params: { id } }) {
      await api.store.write(async (tx) => {
        const { status, ending } = await requireScript(tx.db, id);
        if (!(await pauseScript(tx, id, PAUSED_BY_HAND)))
          throw new ConflictError(`Script ${id} ${ending ? 'is stopping' : `has ended: it is ${status}`}.`);
        // The model that started it is not set going for this.
        if (status === 'running') await updateScript(tx, id, { untold: 0 });
      });
      return show(api, id);
    },
  }),
  route({
    id: 'resumeScript',
    method: 'POST',
    path: '/v1/scripts/:id/resume',
    summary: 'Let a run go on, perhaps with other limits or an edited script',
    // Not for agents: a run's limits and pauses are a person's to lift.
    keyed: true,
    body: scriptResumption,
    response: scriptView,
    async handle(api, { params: { id }, body, caller, once }) {
      if (await once.earlier<boolean>()) return show(api, id);
      const changes = await admitResumption(api, await requireScript(api.store.db, id), body, caller);
      await once.write(async (tx) => {
        await resumeScript(tx, await requireScript(tx.db, id), changes);
        if (changes.program) await addSubmitter(tx, id, caller.name);
        return true;
      });
      return show(api, id);
    },
  }),
  route({
    id: 'cancelScript',
    method: 'POST',
    path: '/v1/scripts/:id/cancel',
    summary: 'Stop a run, and all that it has started',
    agents: 'script',
    response: scriptView,
    async handle(api, { params: { id } }) {
      await api.store.write(async (tx) =>
        cancelScript(tx, await requireScript(tx.db, id), 'the user cancelled the script'),
      );
      return show(api, id);
    },
  }),
];

async function requireScript(db: Db, id: string): Promise<Script> {
  return found(await findScript(db, id), 'script', id);
}

async function show({ store: { db } }: Api, id: string): Promise<ScriptView> {
  return viewScript(db, await requireScript(db, id));
}
