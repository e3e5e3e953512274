import { z } from 'zod';
import { name, wait as waitMs } from '../../contract/basics.js';
import { turnRequest, turnView, type TurnView } from '../../contract/turns.js';
import { cancelTurn } from '../../lifecycle/cancel.js';
import { submitTurn } from '../../lifecycle/submit.js';
import { found } from '../../store/errors.js';
import { turnWithKey } from '../../store/turn-lookups.js';
import { findTurn } from '../../store/turns.js';
import { limitFlags } from '../access/limits.js';
import { ownKey, requireOwn, requireOwnOrFree } from '../access/ownership.js';
import { admitTurn } from '../admit.js';
import { writerFor } from '../require-room.js';
import { route, type Api, type Route } from '../route.js';
import { awaitTurnEnd } from '../turn-ends.js';
import { viewTurn } from '../views.js';

const query = z.object({ wait: waitMs.describe('Milliseconds to wait for the turn to end') });

export const turnRoutes: Route[] = [
  route({
    id: 'submitTurn',
    method: 'POST',
    path: '/v1/turns',
    keyed: true,
    summary: 'Submit calls or a prompt as one turn',
    agents: 'scoped',
    query,
    body: turnRequest,
    response: turnView,
    async handle(api, { body, query: { wait }, caller, once }) {
      limitFlags(caller, body);
      let id = await once.earlier<string>();
      if (id === undefined) {
        const submission = await admitTurn(api, body, caller);
        const write = writerFor(api, once, body.key);
        id = await write(
          async (tx) => {
            // Again, since someone else may have taken the name while the host was asked.
            await requireOwnOrFree(tx.db, caller, submission.session);
            return submitTurn(tx, submission.host, submission);
          },
          { session: submission.session },
        );
      }
      return viewWhenEnded(api, id, wait);
    },
  }),
  route({
    id: 'getTurn',
    method: 'GET',
    path: '/v1/turns/:id',
    summary: 'Get a turn, or wait for it',
    agents: 'turn',
    query,
    response: turnView,
    handle: (api, request) => viewWhenEnded(api, request.params.id, request.query.wait),
  }),
  route({
    id: 'findTurn',
    method: 'GET',
    path: '/v1/turn-keys',
    summary: 'Get the turn that was submitted with a key, if there is one',
    agents: 'scoped',
    query: z.object({ key: name }),
    response: z.object({ turn: turnView.optional() }),
    async handle({ store: { db } }, { query: { key }, caller }) {
      const turn = await turnWithKey(db, ownKey(caller, key));
      if (turn) await requireOwn(db, caller, 'turn', turn.id);
      return { turn: turn && (await viewTurn(db, turn)) };
    },
  }),
  route({
    id: 'cancelTurn',
    method: 'POST',
    path: '/v1/turns/:id/cancel',
    summary: 'Cancel a turn',
    agents: 'turn',
    query,
    response: turnView,
    async handle(api, { params: { id }, query: { wait } }) {
      await api.store.write(async (tx) =>
        cancelTurn(tx, found(await findTurn(tx.db, id), 'turn', id), 'the user cancelled the turn'),
      );
      return viewWhenEnded(api, id, wait);
    },
  }),
];

export async function viewWhenEnded({ store }: Api, id: string, timeoutMs: number): Promise<TurnView> {
  await awaitTurnEnd(store, id, timeoutMs);
  return viewTurn(store.db, found(await findTurn(store.db, id), 'turn', id));
}
