import { stream } from 'hono/streaming';
import { z } from 'zod';
import {
  deletionView,
  exportRecord,
  forkRequest,
  forkView,
  gcRequest,
  gcView,
  interruptionView,
  interruptRequest,
  messageReceiptView,
  messageRequest,
} from '../../contract/session-actions.js';
import { deleteSession } from '../../sessions/delete.js';
import { exportSession } from '../../sessions/export.js';
import { forkSession } from '../../sessions/fork.js';
import { collectGarbage } from '../../sessions/gc.js';
import { readAttachments } from '../../sessions/read-attachments.js';
import { interruptSession, sendMessage } from '../../sessions/steer.js';
import { audit } from '../../store/audit.js';
import { found } from '../../store/errors.js';
import { findSession, type Session } from '../../store/sessions.js';
import type { Db, Tx } from '../../store/store.js';
import { addSubmitter } from '../../store/submitters.js';
import type { Caller } from '../access/caller.js';
import { requireOwn, requireOwnOrFree } from '../access/ownership.js';
import { requireRoom, writerFor } from '../require-room.js';
import { route, type Route } from '../route.js';

export const sessionActionRoutes: Route[] = [
  route({
    id: 'sendMessage',
    method: 'POST',
    path: '/v1/sessions/:id/messages',
    summary: "Send a message to a session's model",
    agents: 'session',
    body: messageRequest,
    response: messageReceiptView,
    keyed: true,
    async handle(api, { params: { id }, body: { text, attachments, key }, caller, once }) {
      const files = await readAttachments(attachments);
      const write = writerFor(api, once, key);
      return write(async (tx) => ({
        session: id,
        ...(await sendMessage(tx, await steered(tx, id, caller), { text, files, key }, (host) =>
          requireRoom(api, host),
        )),
      }));
    },
  }),
  route({
    id: 'interruptSession',
    method: 'POST',
    path: '/v1/sessions/:id/interrupt',
    summary: "Cancel a session's running turn, and perhaps go on with a message",
    agents: 'session',
    body: interruptRequest,
    response: interruptionView,
    keyed: true,
    async handle(api, { params: { id }, body: { text, attachments, key }, caller, once }) {
      const files = await readAttachments(attachments);
      const write = writerFor(api, once, key);
      return write(async (tx) => ({
        session: id,
        ...(await interruptSession(
          tx,
          await (text === undefined ? named(tx.db, id, caller) : steered(tx, id, caller)),
          { text, files, key },
          (host) => requireRoom(api, host),
        )),
      }));
    },
  }),
  route({
    id: 'forkSession',
    method: 'POST',
    path: '/v1/sessions/:id/fork',
    summary: 'Copy a session up to one of its turns',
    agents: 'session',
    body: forkRequest,
    response: forkView,
    keyed: true,
    async handle(api, { params, body, caller, once }) {
      await requireOwnOrFree(api.store.db, caller, body.name);
      const keyed = { ...api, store: { ...api.store, write: once.write } };
      return forkSession(keyed, params.id, { ...body, owner: caller.agent?.owner });
    },
  }),
  route({
    id: 'exportSession',
    method: 'GET',
    path: '/v1/sessions/:id/export',
    summary: 'Stream a session as JSON Lines',
    agents: 'session',
    streams: { 'application/x-ndjson': exportRecord },
    async handle({ store: { db } }, { params, caller, http }) {
      const session = await named(db, params.id, caller);
      http.header('content-type', 'application/x-ndjson');
      return stream(http, async (lines) => {
        for await (const record of exportSession(db, session)) {
          if (lines.aborted) return;
          await lines.writeln(JSON.stringify(record));
        }
      });
    },
  }),
  route({
    id: 'deleteSession',
    method: 'DELETE',
    path: '/v1/sessions/:id',
    summary: 'Delete a session, its sub-agents and all that is stored about them',
    agents: 'session',
    query: z.object({
      force: z.stringbool().default(false).describe('Cancel its turns and stop its tasks first'),
    }),
    response: deletionView,
    async handle(api, { params: { id }, query, caller }) {
      const deletion = await deleteSession(api, id, query.force);
      await api.store.write((tx) =>
        audit(tx, { action: 'session.deleted', by: caller.name, subject: id }, { id, rootId: id }),
      );
      return deletion;
    },
  }),
  route({
    id: 'collectGarbage',
    method: 'POST',
    path: '/v1/gc',
    summary: 'Free what long-finished work has left behind',
    body: gcRequest,
    response: gcView,
    handle: async (api, { body: { olderThanMs, dryRun } }) => ({
      dryRun,
      ...(await collectGarbage(api, olderThanMs, dryRun)),
    }),
  }),
];

/** In a transaction it asks again whose the session is, since a person may have just taken it over. */
async function named(db: Db, id: string, caller: Caller): Promise<Session> {
  await requireOwn(db, caller, 'session', id);
  return found(await findSession(db, id), 'session', id);
}

/** Whoever tells the model what to do has submitted its work, as far as a policy goes. */
async function steered(tx: Tx, id: string, caller: Caller): Promise<Session> {
  const session = await named(tx.db, id, caller);
  await addSubmitter(tx, id, caller.name);
  return session;
}
