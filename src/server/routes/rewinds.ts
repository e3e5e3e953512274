import { z } from 'zod';
import { numberedPage } from '../../contract/basics.js';
import {
  changesPage,
  rewindPointsView,
  rewindRequest,
  rewindView,
  undoRequest,
  undoView,
} from '../../contract/rewinds.js';
import { askHost } from '../../hosts/requests.js';
import { changesHere } from '../../sessions/rewind/changes.js';
import { findRootSession, listRewindPoints } from '../../sessions/rewind/points.js';
import { rewindHere, undoHere } from '../../sessions/rewind/rewind.js';
import { findRewind } from '../../store/checkpoints.js';
import { found } from '../../store/errors.js';
import { derivedId, newId } from '../../text/ids.js';
import type { Once } from '../once.js';
import { route, type Route } from '../route.js';

/** A rewind may write thousands of files. */
const SLOW = { timeoutMs: 5 * 60 * 1000 };

// Files are read and written here outside the guard and the permission rules, so agents' tokens may only list.
export const rewindRoutes: Route[] = [
  route({
    id: 'listCheckpoints',
    method: 'GET',
    path: '/v1/sessions/:id/checkpoints',
    summary: 'List the turns that a session can be rewound to',
    agents: 'session',
    response: rewindPointsView,
    handle: ({ store }, { params }) => listRewindPoints(store.db, params.id),
  }),
  route({
    id: 'listSessionChanges',
    method: 'GET',
    path: '/v1/sessions/:id/changes',
    summary: "Show all that a session's model turns changed, as a diff for each file",
    query: z.object(numberedPage),
    response: changesPage,
    async handle(api, { params: { id }, query: { after = '0', limit } }) {
      const { host } = await findRootSession(api.store.db, id);
      return askHost(api, host, changesHere, { id, skip: Number(after), limit });
    },
  }),
  route({
    id: 'rewindSession',
    method: 'POST',
    path: '/v1/sessions/:id/rewind',
    summary: 'Put the files back as they were before a turn, and fork the conversation there',
    body: rewindRequest,
    response: rewindView,
    keyed: true,
    async handle(api, { params: { id: from }, body, caller, once }) {
      const { host } = await findRootSession(api.store.db, from);
      const seed = await requestId(once, body);
      const { name = derivedId('s', seed) } = body;
      const asked = { ...body, id: derivedId('rw', seed), from, name, by: caller.name };
      return askHost(api, host, rewindHere, asked, SLOW);
    },
  }),
  route({
    id: 'undoRewind',
    method: 'POST',
    path: '/v1/rewinds/:id/undo',
    summary: 'Put the files back as they were before a rewind',
    body: undoRequest,
    response: undoView,
    keyed: true,
    async handle(api, { params: { id }, body, caller, once }) {
      const { sessionId } = found(await findRewind(api.store.db, id), 'rewind', id);
      const { host } = await findRootSession(api.store.db, sessionId);
      const key = await requestId(once, body);
      return askHost(api, host, undoHere, { ...body, id, key, by: caller.name }, SLOW);
    },
  }),
];

/** The same for a repeated request. The host stores its work under this, and so does it once. */
async function requestId(once: Once, { dryRun }: { dryRun: boolean }): Promise<string> {
  const id = newId('request');
  return dryRun ? id : once.write(async () => id);
}
