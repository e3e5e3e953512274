// What a person can do to a session between its prompts: say something, or stop it.
import { InputError } from '../errors/input-error.js';
import { refuseIfRetired } from '../hosts/place.js';
import { cancelTurn } from '../lifecycle/cancel.js';
import { sendNote } from '../lifecycle/mailbox.js';
import type { AttachedFile } from '../models/attachments.js';
import { bootId } from '../processes/identity.js';
import { saveAttachments } from '../store/attachments.js';
import { findEntry, insertJournalEntry } from '../store/journal.js';
import { fromJson, toJson } from '../store/json.js';
import type { Session } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import { firstUncancelledTurn } from '../store/turn-lookups.js';
import { firstOpenTurn } from '../store/turns.js';
import { derivedId, digest } from '../text/ids.js';

export interface Delivery {
  /** `waiting`: no model has worked in the session, so the message waits for its next turn. */
  delivery: 'queued' | 'started' | 'waiting';
  /** The turn that is to read the message. */
  turn?: string;
}

export interface Interruption extends Partial<Delivery> {
  /** The turn that was running, if any. */
  interrupted?: string;
}

interface Said {
  text: string;
  files: AttachedFile[];
}

/** Throws if the session's host can take no new work. It is not asked about a message that is sent again. */
type Admit = (host: Session['host']) => void;

export function sendMessage(
  tx: Tx,
  session: Session,
  { text, files, key }: Said & { key?: string },
  admit: Admit,
): Promise<Delivery> {
  return onceForKey(tx, session, key, ['send', text, ...idsOf(files)], () =>
    deliver(tx, session, { text, files }, admit),
  );
}

export function interruptSession(
  tx: Tx,
  session: Session,
  { text, files, key }: { text?: string; files: AttachedFile[]; key?: string },
  admit: Admit,
): Promise<Interruption> {
  if (text === undefined && files.length > 0) throw new InputError('Attachments need a `text` to go with.');
  return onceForKey(tx, session, key, ['interrupt', text, ...idsOf(files)], async () => {
    const running = await firstOpenTurn(tx.db, session.id);
    if (running) await cancelTurn(tx, running, 'the user interrupted the turn');
    return {
      interrupted: running?.id,
      ...(text !== undefined && (await deliver(tx, session, { text, files }, admit))),
    };
  });
}

function idsOf(files: AttachedFile[]): string[] {
  return files.map(({ head }) => head.id);
}

async function deliver(tx: Tx, session: Session, { text, files }: Said, admit: Admit): Promise<Delivery> {
  if (session.parentId !== null)
    throw new InputError(
      `${session.id} is a sub-agent; only its parent gives it work. Send to ${session.rootId}.`,
    );
  await refuseIfRetired(tx.db, session);
  admit(session.host);
  const attachments = await saveAttachments(tx, session.id, files);
  const started = await sendNote(tx, session, { sender: 'person', text, attachments, wakes: true });
  if (started !== undefined) return { delivery: 'started', turn: started };
  const reader = await firstUncancelledTurn(tx.db, session.id);
  return reader ? { delivery: 'queued', turn: reader.id } : { delivery: 'waiting' };
}

/** What the journal's keys begin with, for the requests that a session has answered. */
export function receiptOwner(sessionId: string): string {
  return derivedId('receipt', sessionId);
}

/** The answer is kept in the transaction that does the work, so the same key gets it again and does nothing. */
async function onceForKey<T>(
  tx: Tx,
  session: Session,
  key: string | undefined,
  request: unknown,
  work: () => Promise<T>,
): Promise<T> {
  if (key === undefined) return work();
  const entry = `${receiptOwner(session.id)}.${digest(key)}`;
  const fingerprint = digest(JSON.stringify(request));
  const row = await findEntry(tx.db, entry);
  const earlier = fromJson(row?.outcome ?? null)?.value as { fingerprint: string; answer: T } | undefined;
  if (earlier?.fingerprint === fingerprint) return earlier.answer;
  if (earlier) throw new InputError('This key was already used for a different message. Use a new key.');
  const answer = await work();
  const outcome = toJson<{ value: unknown }>({ value: { fingerprint, answer } });
  await insertJournalEntry(tx, { key: entry, firstBoot: bootId(), outcome });
  return answer;
}
