// Events that are sent to a session from outside, and the calls that wait for them. Each event ends one wait, and
// the oldest of each are paired first.
import { InputError } from '../errors/input-error.js';
import { identityOf, type CallScope } from '../runtime/scope.js';
import { storeTime } from '../store/clock.js';
import { ConflictError } from '../store/errors.js';
import { emit } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import { wake } from '../store/outbox.js';
import {
  countUntakenEvents,
  eventOfWait,
  findEventWait,
  findOutsideEvent,
  insertEventWait,
  insertOutsideEvent,
  oldestOpenWait,
  oldestUntakenEvent,
  updateOutsideEvent,
} from '../store/outside-events.js';
import type { Tx } from '../store/store.js';
import { derivedId, newId } from '../text/ids.js';
import type { OutsideEvent } from '../tools/context.js';

const MOST_DATA_CHARS = 1_000_000;
const MOST_UNTAKEN = 1000;

export type WaitStanding =
  { state: 'open'; leftMs: number } | { state: 'over'; event: OutsideEvent | undefined };

export async function sendOutsideEvent(
  tx: Tx,
  rootId: string,
  { name, data, key, by }: { name: string; data?: unknown; key?: string; by: string },
): Promise<{ id: string; delivered: boolean }> {
  const text = toJson(data);
  if (text.length > MOST_DATA_CHARS)
    throw new InputError(
      `The event's data has ${text.length} characters, and the limit is ${MOST_DATA_CHARS}.`,
    );
  const id = key === undefined ? newId('ev') : derivedId('ev', JSON.stringify([rootId, key]));
  const earlier = await findOutsideEvent(tx.db, id);
  if (earlier) {
    if (earlier.name === name && toJson(fromJson(earlier.content).data) === text)
      return { id, delivered: earlier.waitId !== null };
    throw new InputError('This key was already used for a different event. Use a new key.');
  }
  const sentAt = await storeTime(tx.db);
  const wait = await oldestOpenWait(tx.db, rootId, name, sentAt);
  if (!wait && (await countUntakenEvents(tx.db, rootId)).count >= MOST_UNTAKEN) {
    throw new ConflictError(
      `Session ${rootId} has ${MOST_UNTAKEN} events that no call has taken, which is the limit. Until some are taken, it accepts only an event that a call waits for.`,
    );
  }
  await insertOutsideEvent(tx, { id, rootId, name, waitId: wait?.id, sentAt, content: toJson({ data, by }) });
  await emit(tx, { session: { id: rootId, rootId } }, { type: 'outside.sent', name, by });
  if (wait) await wake(tx, wait.turnId, wait.key);
  return { id, delivered: wait !== undefined };
}

/** Begins the call's wait for the `nth` event of this name, unless an earlier run of its tool has. */
export async function beginWait(
  tx: Tx,
  scope: CallScope,
  { name, nth, timeoutMs }: { name: string; nth: number; timeoutMs: number },
): Promise<WaitStanding> {
  const { call, session } = scope;
  const id = derivedId('wait', JSON.stringify([call.key, name, nth]));
  const known = await findEventWait(tx.db, id);
  if (known) return standingOf(tx, known);
  const deadline = (await storeTime(tx.db)) + Math.ceil(timeoutMs);
  await insertEventWait(tx, { id, callKey: call.key, rootId: session.rootId, name, deadline });
  const early = await oldestUntakenEvent(tx.db, session.rootId, name);
  if (early) await updateOutsideEvent(tx, early.id, { waitId: id });
  const standing = await standingOf(tx, { id, deadline });
  if (standing.state === 'open') {
    const until = new Date(deadline).toISOString();
    await emit(tx, scope, { type: 'outside.awaited', ...identityOf(call), name, deadline: until });
  }
  return standing;
}

/** It takes a write, so that no event can end a wait that has been seen to time out. */
export async function standingOf(
  { db }: Tx,
  { id, deadline }: { id: string; deadline: number },
): Promise<WaitStanding> {
  const row = await eventOfWait(db, id);
  const event = row && { ...fromJson(row.content), sentAt: new Date(row.sentAt).toISOString() };
  const leftMs = deadline - (await storeTime(db));
  return event || leftMs <= 0 ? { state: 'over', event } : { state: 'open', leftMs };
}
