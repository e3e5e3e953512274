// The turns of someone else's agent loop. After a crash it hands over its last response again, which must not run
// twice. But some models call every first call `call_0`, so a later response can look exactly the same, and must run.
import type { Mode } from '../config/settings.js';
import type { LoopRequest } from '../contract/loop.js';
import { emit } from '../store/events.js';
import { fromJson } from '../store/json.js';
import { getSession } from '../store/sessions.js';
import type { Db, Tx } from '../store/store.js';
import { turnsBackwards } from '../store/turn-history.js';
import { turnWithKey } from '../store/turn-lookups.js';
import { updateTurn, type Turn } from '../store/turns.js';
import { digest } from '../text/ids.js';
import { isObject } from '../text/json.js';
import type { CallRequest } from '../tools/call.js';

export interface Handover extends Omit<LoopRequest, 'format'> {
  session: string;
  calls: CallRequest[];
  key?: string;
}

export interface Recognition {
  /** The turn that this response already has. */
  earlier?: string;
  /** These two are stored with a new turn, so that it is found again. */
  idempotencyKey?: string;
  fingerprint: string;
}

export async function recognise(tx: Tx, handover: Handover): Promise<Recognition> {
  const { session, calls, key, response } = handover;
  const fingerprint = fingerprintOf(session, calls);
  const ids = calls.map(({ id, name: tool }) => id.replace(tool, ' '));
  const name = key ?? [...ids, response].find(looksRandom);
  const idempotencyKey = name && `loop ${digest(JSON.stringify([name, fingerprint]))}`;
  let earlier = idempotencyKey ? await turnWithKey(tx.db, idempotencyKey) : undefined;
  // A response's own id tells it from the one before. Without that, the one before may be this very response.
  if (name === undefined || (key === undefined && name !== response))
    earlier ??= await findUnreceived(tx.db, handover, fingerprint);
  if (earlier && failedToStart(earlier)) {
    // Nothing ran, and its cause, such as a broken settings file, may have been mended since.
    await updateTurn(tx, earlier.id, { idempotencyKey: null });
    earlier = undefined;
  }
  if (earlier && earlier.finishedAt !== null && name === undefined) await warnOfGuess(tx, earlier);
  return { earlier: earlier?.id, idempotencyKey, fingerprint };
}

/** Such as `toolu_01A09q90qw90lq917835lq9` or a UUID, and unlike `call_0` or `functions.ListMcpResources:0`. */
function looksRandom(id: string | undefined): boolean {
  const runs = id?.replaceAll('-', '').match(/[a-z\d]{16,}/gi) ?? [];
  // Names and counters seldom have a letter after a digit, or two capitals together.
  return runs.some((run) => (run.match(/\d[a-zA-Z]|[A-Z]{2}/g) ?? []).length >= 2);
}

/** A database may give saved JSON back with its keys in another order, and a strict schema adds nulls. */
function fingerprintOf(session: string, calls: CallRequest[]): string {
  const plain = (_key: string, value: unknown): unknown => {
    if (!isObject(value)) return value;
    const fields = Object.entries(value).filter(([, field]) => field !== null);
    return Object.fromEntries(fields.sort(([one], [other]) => (one < other ? -1 : 1)));
  };
  return digest(JSON.stringify([session, calls], plain));
}

/**
 * A turn with these calls whose results the loop may never have had. It has had them if it says so, or if it
 * handed over other calls after that turn had ended.
 */
async function findUnreceived(db: Db, handover: Handover, fingerprint: string): Promise<Turn | undefined> {
  const { session, calls, received } = handover;
  // As a turn has it that was submitted with only a `key`.
  const keyed = digest(JSON.stringify([session, undefined, calls]));
  let latest: Turn | undefined;
  for await (const turn of turnsBackwards(db, session)) {
    if (turn.id === received) break;
    const request = fromJson(turn.request);
    if (request.fingerprint === keyed && !latest) return turn;
    if (request.format === undefined) continue;
    if (latest && turn.finishedAt !== null && turn.finishedAt <= latest.createdAt) break;
    if (request.fingerprint === fingerprint) return turn;
    latest ??= turn;
  }
  return undefined;
}

function failedToStart({ status, phase }: Turn): boolean {
  return status === 'failed' && (phase === 'new' || phase === 'opening');
}

async function warnOfGuess(tx: Tx, turn: Turn): Promise<void> {
  const text =
    `The calls of turn ${turn.id} were handed over again, with the same ids, and got its results without running. ` +
    'If they came from a later response, give each response a `key`, such as its position in the conversation.';
  await emit(tx, { session: await getSession(tx.db, turn.sessionId), turn }, { type: 'notice', text });
}

/**
 * The mode that a turn puts its session in, if any. A loop names the same mode with every response, and after
 * every restart, which must not undo what EnterPlanMode or an approved plan has done since.
 */
export async function modeAskedBy(db: Db, turn: Turn): Promise<Mode | undefined> {
  const { format, flags } = fromJson(turn.request);
  if (format === undefined || flags.mode === undefined) return flags.mode;
  for await (const earlier of turnsBackwards(db, turn.sessionId, turn.position)) {
    const asked = earlier.phase === 'new' ? undefined : fromJson(earlier.request).flags.mode;
    if (asked !== undefined) return asked === flags.mode ? undefined : flags.mode;
  }
  return flags.mode;
}
