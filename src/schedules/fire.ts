// A firing carries no authority. The store and this process's clock say whether a turn is due.
import { REACH } from '../config/mode.js';
import { sendNote } from '../lifecycle/mailbox.js';
import { addTurn } from '../lifecycle/submit.js';
import { loadDocument } from '../store/documents.js';
import { emit } from '../store/events.js';
import { fromJson } from '../store/json.js';
import { post } from '../store/outbox.js';
import { findSchedule, updateSchedule } from '../store/schedules.js';
import { getSession } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import type { Schedule } from '../store/tables/tasks.js';
import type { TurnRequest } from '../store/tables/turns.js';
import { firstOpenTurn, getTurn } from '../store/turns.js';
import { newId } from '../text/ids.js';
import type { WatchOutcome } from '../workflows/protocol.js';
import { nextTime } from './times.js';

/** How late a firing may come and still count. */
export const CATCH_UP_MS = 5 * 60_000;
/** How far Temporal's clock may be ahead. Such a firing waits for its time. */
const SKEW_MS = 10_000;

export async function fireSchedule(tx: Tx, id: string, now: number = Date.now()): Promise<WatchOutcome> {
  const schedule = await findSchedule(tx.db, id);
  if (!schedule) return { next: 'end' };
  const oldest = now - CATCH_UP_MS;
  // A turn stays owed only while its firing keeps asking. Else it could be held back, and let go at any time.
  const owed = schedule.handledUntil >= oldest ? schedule.dueAt : null;
  const dueAt = owed ?? nextTime(schedule, Math.max(schedule.handledUntil, oldest));
  if (dueAt > now)
    return dueAt - now > SKEW_MS ? { next: 'end' } : { next: 'park', wakeAfterMs: dueAt - now };

  if (owed === null) await tellIfMissed(tx, schedule, oldest);
  if (await firstOpenTurn(tx.db, schedule.sessionId)) {
    await updateSchedule(tx, id, { dueAt, handledUntil: now });
    return { next: 'park', wakeAfterMs: Math.min(60_000, Math.max(1000, Math.ceil((now - dueAt) / 10))) };
  }
  await updateSchedule(tx, id, { dueAt: null, handledUntil: now });
  await startTurn(tx, schedule);
  return { next: 'end' };
}

async function tellIfMissed(tx: Tx, schedule: Schedule, oldest: number): Promise<void> {
  if (schedule.handledUntil >= oldest) return;
  const first = schedule.dueAt ?? nextTime(schedule, schedule.handledUntil);
  if (first > oldest) return;
  const text = `Schedule ${schedule.id} was skipped from ${new Date(first).toISOString()} until now, as the service was stopped or the machine asleep.`;
  await emit(tx, { session: await getSession(tx.db, schedule.sessionId) }, { type: 'notice', text });
}

async function startTurn(tx: Tx, schedule: Schedule): Promise<void> {
  const session = await getSession(tx.db, schedule.sessionId);
  const maker = await getTurn(tx.db, schedule.turnId);
  const made = fromJson(maker.request);
  const work = fromJson(schedule.work);
  const current = session.mode ?? schedule.mode;
  const request: TurnRequest = {
    ...made,
    prompt: 'prompt' in work ? '' : undefined,
    model: session.model ?? undefined,
    cwd: schedule.workspace,
    flags: { ...made.flags, mode: REACH[current] < REACH[schedule.mode] ? current : schedule.mode },
    outputSchema: undefined,
    attachments: undefined,
    system: undefined,
    appendSystem: undefined,
    fingerprint: undefined,
  };
  const id = newId('t');
  const env = await loadDocument(tx.db, maker.environment);
  const calls = 'calls' in work ? work.calls : [];
  await addTurn(tx, { id, sessionId: session.id, env, request, calls, metadataId: maker.metadataId });
  // As a note: a model may have written the prompt, so it must not pass for a person's words.
  if ('prompt' in work) {
    const text = `Schedule ${schedule.id} has fired. Its prompt is:\n${work.prompt}`;
    await sendNote(tx, session, { sender: 'task', text, wakes: false });
  }
  await post(tx, session.host, { action: 'start', workflow: 'turn', id });
}
