import type { Mode } from '../config/settings.js';
import type { LoopRequest } from '../contract/loop.js';
import { InputError } from '../errors/input-error.js';
import { refuseIfRetired } from '../hosts/place.js';
import type { AttachedFile } from '../models/attachments.js';
import { saveAttachments } from '../store/attachments.js';
import { addCalls } from '../store/calls.js';
import { saveDocument } from '../store/documents.js';
import { lastEventId } from '../store/events.js';
import { fromJson, toJson } from '../store/json.js';
import { post } from '../store/outbox.js';
import { needLock } from '../store/scopes.js';
import { findSession, insertSession, updateSession } from '../store/sessions.js';
import type { Db, Tx } from '../store/store.js';
import type { Metadata } from '../store/tables/metadata.js';
import { addSubmitter } from '../store/submitters.js';
import type { TurnRequest } from '../store/tables/turns.js';
import { turnToFollow, turnWithKey } from '../store/turn-lookups.js';
import { firstOpenTurn, insertTurn, lastTurn, type Turn } from '../store/turns.js';
import { digest, newId } from '../text/ids.js';
import type { CallRequest } from '../tools/call.js';
import { recognise, type Recognition } from './loop-turns.js';
import { labelSession } from './metadata.js';

export interface Submission {
  /** Created on first use. Without it, the turn gets a session of its own. */
  session?: string;
  /** Present if an agent's token submits it. */
  owner?: string;
  /** The name of the token that submits it. */
  submitter?: string;
  idempotencyKey?: string;
  loop?: LoopRequest;
  /** Where a new session starts, unless the request names a directory. */
  defaultCwd: string;
  /** Empty for a remote submitter. */
  env: Record<string, string>;
  request: TurnRequest;
  calls: CallRequest[];
  attachments?: AttachedFile[];
  /** Merged into the session's. */
  metadata?: Metadata;
}

/** Stores a turn, which from the commit on survives any crash. The same key gives the same turn again. */
export async function submitTurn(tx: Tx, host: string, submission: Submission): Promise<string> {
  const { owner, request } = submission;
  const { earlier, idempotencyKey, fingerprint } = await findEarlier(tx, submission);
  if (earlier !== undefined) return earlier;
  const sessionId = submission.session ?? newId('s');
  const session = await findSession(tx.db, sessionId);
  await refuseIfRetired(tx.db, session ?? { id: sessionId, host });
  const { submitter } = submission;
  const workspace = request.cwd ?? submission.defaultCwd;
  if (!session) await createSession(tx, { id: sessionId, host, owner, workspace, submitter });
  // This turn's mode, rules and environment outlast it in the session, and an agent's token must not get to use them.
  else if (session.owner !== null && session.owner !== owner)
    await updateSession(tx, sessionId, { owner: null });
  await labelSession(tx, sessionId, submission.metadata);
  if (session) await addSubmitter(tx, sessionId, submitter);
  const attachments = await saveAttachments(tx, sessionId, submission.attachments);

  const id = newId('t');
  const isFirst = await addTurn(tx, {
    ...submission,
    id,
    sessionId,
    idempotencyKey,
    request: { ...request, attachments, fingerprint },
    isOldSession: session !== undefined,
    isNewSession: session === undefined,
  });
  if (isFirst) await post(tx, session?.host ?? host, { action: 'start', workflow: 'turn', id });
  return id;
}

async function findEarlier(tx: Tx, submission: Submission): Promise<Partial<Recognition>> {
  const { session, idempotencyKey, request, calls, loop } = submission;
  if (loop && session) return recognise(tx, { ...loop, session, calls, key: idempotencyKey });
  if (idempotencyKey === undefined) return {};
  const work = [
    submission.session,
    request.prompt,
    calls,
    ...(request.outputSchema ? [request.outputSchema] : []),
    ...(request.clientTools ? [request.clientTools] : []),
    ...promptExtras(submission),
  ];
  const fingerprint = digest(JSON.stringify(work));
  const earlier = await turnWithKey(tx.db, idempotencyKey);
  return { earlier: earlier && sameTurn(earlier, fingerprint), idempotencyKey, fingerprint };
}

/** Empty if there are none, so that the fingerprints of other turns stay as they were stored. */
function promptExtras({ request: { system, appendSystem }, attachments = [] }: Submission): unknown[] {
  const extras = [system, appendSystem, ...attachments.map(({ head }) => head.id)];
  return extras.some((extra) => extra !== undefined) ? [extras] : [];
}

function sameTurn(earlier: Turn, fingerprint: string | undefined): string {
  if (fromJson(earlier.request).fingerprint === fingerprint) return earlier.id;
  throw new InputError(`This key was already used for different work, turn ${earlier.id}. Use a new key.`);
}

export async function createSession(
  tx: Tx,
  {
    submitter,
    ...session
  }: { id: string; host: string; workspace: string; owner?: string; mode?: Mode; submitter?: string },
): Promise<void> {
  const submitters = submitter === undefined ? undefined : toJson([submitter]);
  await insertSession(tx, {
    ...session,
    submitters,
    rootId: session.id,
    cwd: session.workspace,
    createdAt: Date.now(),
  });
}

export interface NewTurn extends Pick<Submission, 'idempotencyKey' | 'env' | 'request' | 'calls'> {
  id: string;
  sessionId: string;
  parentCall?: string;
  /** By default the session's. */
  metadataId?: string | null;
  /** Its session was not made for it, and so may be a fork that has no turns yet. */
  isOldSession?: boolean;
  /** Its session was made in this transaction, and has no turns. */
  isNewSession?: boolean;
  /** For an item's turn, whose settings its job has fixed. */
  begun?: Pick<Turn, 'itemId' | 'settings'>;
}

/** Puts a turn at the end of its session. True if nothing is ahead of it; the caller must then start it. */
export async function addTurn(tx: Tx, turn: NewTurn): Promise<boolean> {
  const { id, sessionId, idempotencyKey, parentCall, isNewSession } = turn;
  needLock(tx, 'session', sessionId);
  const last = isNewSession ? undefined : await lastTurn(tx.db, sessionId);
  const isFirst = !last || (await firstOpenTurn(tx.db, sessionId)) === undefined;
  await insertTurn(tx, {
    id,
    sessionId,
    idempotencyKey,
    parentCall,
    metadataId: turn.metadataId,
    position: (last?.position ?? 0) + 1,
    status: isFirst ? 'running' : 'queued',
    phase: turn.begun ? 'opening' : 'new',
    ...turn.begun,
    eventsAfter: await lastEventId(tx.db),
    createdAt: Date.now(),
    environment: await saveDocument(tx, turn.env),
    state: toJson({}),
    request: toJson(
      last || turn.isOldSession ? await withSystemKept(tx.db, sessionId, turn.request) : turn.request,
    ),
  });
  await addCalls(tx, id, 0, turn.calls);
  if (!isNewSession) await updateSession(tx, sessionId, { lastActiveAt: Date.now() });
  return isFirst;
}

/** A session's model keeps its system prompt until a turn gives another. */
async function withSystemKept(db: Db, sessionId: string, request: TurnRequest): Promise<TurnRequest> {
  const earlier = request.prompt === undefined ? undefined : await turnToFollow(db, sessionId);
  if (!earlier) return request;
  const { system, appendSystem } = fromJson(earlier.request);
  return { ...request, system: request.system ?? system, appendSystem: request.appendSystem ?? appendSystem };
}
