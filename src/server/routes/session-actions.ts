import { stream } from 'hono/streaming';
import { z } from 'zod';
import { deleteSession } from '../../sessions/delete.js';
import { exportSession } from '../../sessions/export.js';
import { forkSession } from '../../sessions/fork.js';
import { collectGarbage } from '../../sessions/gc.js';
import { interruptSession, sendMessage } from '../../sessions/steer.js';
import { audit } from '../../store/audit.js';
import { found } from '../../store/errors.js';
import { findSession, type Session } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { route, type Route } from '../route.js';
import { byId } from '../schemas/basics.js';
import {
  deletionView,
  messageReceiptView,
  exportRecord,
  forkRequest,
  forkView,
  gcRequest,
  gcView,
  interruptionView,
  interruptRequest,
  messageRequest,
} from '../schemas/session-actions.js';

export const sessionActionRoutes: Route[] = [
  route({
    id: 'sendMessage',
    method: 'POST',
    path: '/v1/sessions/:id/messages',
    summary: "Send a message to a session's model",
    params: byId,
    body: messageRequest,
    response: messageReceiptView,
    keyed: true,
    handle: (_api, { params: { id }, body: { text, key }, once }) =>
      once.write(async (tx) => ({
        session: id,
        ...(await sendMessage(tx, await named(tx.db, id), text, key)),
      })),
  }),
  route({
    id: 'interruptSession',
    method: 'POST',
    path: '/v1/sessions/:id/interrupt',
    summary: "Cancel a session's running turn, and perhaps go on with a message",
    params: byId,
    body: interruptRequest,
    response: interruptionView,
    keyed: true,
    handle: (_api, { params: { id }, body: { text, key }, once }) =>
      once.write(async (tx) => ({
        session: id,
        ...(await interruptSession(tx, await named(tx.db, id), text, key)),
      })),
  }),
  route({
    id: 'forkSession',
    method: 'POST',
    path: '/v1/sessions/:id/fork',
    summary: 'Copy a session up to one of its turns',
    params: byId,
    body: forkRequest,
    response: forkView,
    keyed: true,
    handle: (api, { params, body, once }) =>
      forkSession({ ...api, store: { ...api.store, write: once.write } }, params.id, body),
  }),
  route({
    id: 'exportSession',
    method: 'GET',
    path: '/v1/sessions/:id/export',
    summary: 'Stream a session as JSON Lines',
    params: byId,
    streams: { 'application/x-ndjson': exportRecord },
    async handle({ store: { db } }, { params, http }) {
      const session = await named(db, params.id);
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
    params: byId,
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

async function named(db: Db, id: string): Promise<Session> {
  return found(await findSession(db, id), 'session', id);
}
