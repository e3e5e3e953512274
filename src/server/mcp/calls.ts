// A call from an MCP client is one `exec` turn.
import { z } from 'zod';
import type { HoldfastEvent, TurnView } from '../../client/index.js';
import { InputError } from '../../errors/input-error.js';
import type { Delivery } from './delivery.js';
import { ownOffer, type Exchange } from './exchange.js';
import { data, resultOf } from './results.js';
import { jobSessionPrefix } from './sessions.js';

const LATEST_CALLS = 50;

/** Resolves when the turn has ended, or at the first event that is `enough`. It may be an earlier call's turn. */
export async function runTurn(
  request: Parameters<Delivery['submit']>[0],
  exchange: Exchange,
  enough?: (event: HoldfastEvent) => boolean,
): Promise<TurnView> {
  const latest = await follow(await exchange.delivery.submit(request), exchange, enough);
  for (const notice of latest.notices) exchange.tell(notice);
  return latest;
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
    'Fetches the result of an earlier call whose answer was lost. A call goes on when it times out or the ' +
    "connection breaks. Without a turn, it lists this session's latest calls and jobs.",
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
    const turn = await requireOwn(id, exchange);
    if (turn.status === 'running' && !wait)
      return data({ turn: id, status: turn.approvals.length > 0 ? 'waiting for a person' : 'running' });
    exchange.delivery.fetches(id);
    return resultOf(await follow(turn, exchange));
  },
});

export const callCancelOffer = ownOffer({
  name: 'CallCancel',
  description:
    'Stops an earlier call that is still going, such as one that timed out and now holds up those behind it. ' +
    'Returns its result. What it had done by then stays done.',
  input: z.strictObject({
    turn: z.string().min(1).describe('From CallResult, or from the progress of the call.'),
  }),
  readOnly: false,
  async call({ turn: id }, exchange) {
    const turn = await requireOwn(id, exchange);
    const stopping = turn.status === 'running' ? await exchange.client.turns.cancel(id) : turn;
    exchange.delivery.fetches(id);
    return resultOf(await follow(stopping, exchange));
  },
});

/** Another session's result may hold what this one's rules would not let it read. */
async function requireOwn(id: string, { client, scope }: Exchange): Promise<TurnView> {
  const turn = await client.turns.get(id);
  if (turn.session === scope.session || turn.session.startsWith(jobSessionPrefix(scope.session))) return turn;
  throw new InputError(`${id} belongs to another session. The user can see it with \`holdfast wait ${id}\`.`);
}
