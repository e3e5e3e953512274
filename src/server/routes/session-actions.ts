import { stream } from 'hono/streaming';
import { exportSession } from '../../sessions/export.js';
import { forkSession } from '../../sessions/fork.js';
import { interruptSession, sendMessage } from '../../sessions/steer.js';
import { found } from '../../store/errors.js';
import { findSession, type Session } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { route, type Route } from '../route.js';
import { byId } from '../schemas/basics.js';
import {
  deliveryView,
  forkRequest,
  forkView,
  interruptionView,
  interruptRequest,
  messageRequest,
} from '../schemas/session-actions.js';

export const sessionActionRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/v1/sessions/:id/messages',
    summary: "Send a message to a session's model",
    params: byId,
    body: messageRequest,
    response: deliveryView,
    handle: ({ store }, { params: { id }, body: { text, key } }) =>
      store.write(async (tx) => ({
        session: id,
        ...(await sendMessage(tx, await named(tx.db, id), text, key)),
      })),
  }),
  route({
    method: 'POST',
    path: '/v1/sessions/:id/interrupt',
    summary: "Cancel a session's running turn, and perhaps go on with a message",
    params: byId,
    body: interruptRequest,
    response: interruptionView,
    handle: ({ store }, { params: { id }, body: { text, key } }) =>
      store.write(async (tx) => ({
        session: id,
        ...(await interruptSession(tx, await named(tx.db, id), text, key)),
      })),
  }),
  route({
    method: 'POST',
    path: '/v1/sessions/:id/fork',
    summary: 'Copy a session up to one of its turns',
    params: byId,
    body: forkRequest,
    response: forkView,
    handle: (api, { params, body }) => forkSession(api, params.id, body),
  }),
  route({
    method: 'GET',
    path: '/v1/sessions/:id/export',
    summary: 'Stream a session as JSON Lines',
    params: byId,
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
];

async function named(db: Db, id: string): Promise<Session> {
  return found(await findSession(db, id), 'session', id);
}
