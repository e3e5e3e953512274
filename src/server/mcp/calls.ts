// A call from an MCP client is one `exec` turn.
import { z } from 'zod';
import type { HoldfastEvent, TurnRequest, TurnView } from '../../client/index.js';
import { ownOffer, type Exchange } from './exchange.js';
import { data, failure, resultOf } from './results.js';
import { jobSessionPrefix } from './sessions.js';

/** A turn that ends this quickly is answered by the request that submits it. */
const QUICK_MS = 250;
const LATEST_CALLS = 50;

/** Resolves when the turn has ended, or at the first event that is `enough`. */
export async function runTurn(
  request: TurnRequest,
  exchange: Exchange,
  enough?: (event: HoldfastEvent) => boolean,
): Promise<TurnView> {
  exchange.signal.throwIfAborted();
  const turn = await exchange.client.turns.submit(request, QUICK_MS);
  try {
    const latest = await follow(turn, exchange, enough);
    for (const notice of latest.notices) exchange.tell(notice);
    return latest;
  } catch (error) {
    if (exchange.signal.aborted) await exchange.abandon(turn.turn);
    throw error;
  }
}

async function follow(
  turn: TurnView,
  { client, progress, signal }: Exchange,
  enough?: (event: HoldfastEvent) => boolean,
): Promise<TurnView> {
  if (turn.status !== 'running') return turn;
  progress.set(
    `Accepted as turn ${turn.turn}. It starts after any earlier call of the session ${turn.session}.`,
  );
  for await (const event of client.events({ turn: turn.turn, signal })) {
    if (enough?.(event)) return turn;
    progress.see(event);
  }
  return client.turns.wait(turn.turn, signal);
}

export const callResultOffer = ownOffer({
  name: 'CallResult',
  description:
    'Fetches the result of an earlier call whose answer was lost. A call goes on when the connection breaks, so ' +
    "use this before you repeat one. Without a turn, it lists this session's latest calls and jobs.",
  input: z.strictObject({
    turn: z.string().min(1).optional().describe('From that list, or from the progress of the call.'),
    wait: z.boolean().default(true).describe('Wait for the call to end.'),
  }),
  readOnly: true,
  async call({ turn: id, wait }, exchange) {
    const { client, scope } = exchange;
    if (id === undefined) {
      const { calls } = await client.tools.calls({ session: scope.session, limit: LATEST_CALLS });
      return data({ calls });
    }
    const turn = await client.turns.get(id);
    // Another session's result may hold what this one's rules would not let it read.
    if (turn.session !== scope.session && !turn.session.startsWith(jobSessionPrefix(scope.session)))
      return failure(`${id} belongs to another session. The user can see it with \`holdfast wait ${id}\`.`);
    if (turn.status === 'running' && !wait)
      return data({ turn: id, status: turn.approvals.length > 0 ? 'waiting for a person' : 'running' });
    return resultOf(await follow(turn, exchange));
  },
});
