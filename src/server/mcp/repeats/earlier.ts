// Finds the call that a new one repeats. Where in doubt it is a repeat: the client is told, and can call once more,
// but an effect that has happened twice cannot be taken back.
import type { McpWaiter } from '../../../contract/mcp-calls.js';
import { InputError } from '../../../errors/input-error.js';
import { isAlive, type ProcessIdentity } from '../../../processes/identity.js';
import { callsOfStep } from '../../../store/calls.js';
import { fromJson } from '../../../store/json.js';
import { likeMcpCalls, type McpCall } from '../../../store/mcp-calls.js';
import type { Db } from '../../../store/store.js';
import { getTurn, isOpen } from '../../../store/turns.js';
import type { Identity } from './identity.js';

/** For how long after its end a call without a key can be repeated. A person may approve one overnight. */
const REPEATABLE_MS = 24 * 3_600_000;
/** Like calls that come this close together were sent side by side. No client's timeout is as short. */
const SIDE_BY_SIDE_MS = 2000;

export interface Earlier {
  turn: string;
  /** Wait for its result, or else run anew under its idempotency key. */
  action: 'attach' | 'rerun';
  /** It was stopped after it had begun, and the client may not have heard so. */
  mayHaveActed?: boolean;
}

export async function findEarlier(
  db: Db,
  call: Identity,
  waiter: McpWaiter,
  owner: string | undefined,
): Promise<Earlier | undefined> {
  if (call.isKeyed) return findByKey(db, call, owner);
  const like = await likeMcpCalls(db, {
    identity: call.identity,
    states: ['abandoned', 'awaited', 'unsure'],
    since: Date.now() - REPEATABLE_MS,
    owner,
  });
  const unanswered = [
    ...like.filter(({ state }) => state === 'abandoned'),
    ...like.filter((it) => it.state === 'awaited' && seemsAbandoned(it, waiter)),
  ];
  for (const { turnId: turn } of unanswered) {
    const { hasBegun, isOver, wasStopped } = await progressOf(db, turn);
    if (wasStopped) return { turn, action: 'rerun', mayHaveActed: hasBegun && !call.onlyReads };
    // Reading again does no harm, and what was read then may be out of date.
    if (!(call.onlyReads && isOver)) return { turn, action: 'attach' };
  }
  const unsure = like.findLast(({ state }) => state === 'unsure');
  return unsure && { turn: unsure.turnId, action: 'rerun' };
}

async function findByKey(
  db: Db,
  { identity, work, onlyReads }: Identity,
  owner: string | undefined,
): Promise<Earlier | undefined> {
  const [earlier] = await likeMcpCalls(db, {
    identity,
    states: ['abandoned', 'awaited', 'unsure', 'delivered'],
    since: 0,
    owner,
  });
  if (!earlier) return undefined;
  const { turnId: turn } = earlier;
  if (earlier.work !== work)
    throw new InputError(`This idempotency key was used for a different call, turn ${turn}. Use a new key.`);
  const { hasBegun, wasStopped } = await progressOf(db, turn);
  if (!wasStopped) return { turn, action: 'attach' };
  return { turn, action: 'rerun', mayHaveActed: hasBegun && !onlyReads };
}

/** Nobody reports a request whose process was killed, and some clients time out without a word. */
function seemsAbandoned(earlier: McpCall, { process, session, askedAt }: McpWaiter): boolean {
  const isServed =
    earlier.process === JSON.stringify(process) || isAlive(JSON.parse(earlier.process) as ProcessIdentity);
  return !isServed || (earlier.clientSession === session && askedAt - earlier.askedAt >= SIDE_BY_SIDE_MS);
}

interface CallProgress {
  hasBegun: boolean;
  isOver: boolean;
  /** It was cancelled, and has not succeeded all the same. */
  wasStopped: boolean;
  /** It may or may not have taken effect. */
  isUnsure: boolean;
}

export async function progressOf(db: Db, turnId: string): Promise<CallProgress> {
  const turn = await getTurn(db, turnId);
  const [call] = await callsOfStep(db, turnId, 0);
  const result = fromJson(call?.result ?? null);
  const kind = result?.errorKind;
  const wasStopped = turn.cancelReason !== null && (!result || kind !== undefined);
  return {
    hasBegun: typeof call?.startedAt === 'number',
    isOver: !isOpen(turn),
    wasStopped,
    isUnsure: wasStopped || kind === 'interrupted' || kind === 'timeout',
  };
}
