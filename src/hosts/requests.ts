// A host request is something that only a host can do, because it has the files. On that host it is a plain call. From
// anywhere else its input and answer pass through the store, and only its id through Temporal.
import { readTuning } from '../config/tuning.js';
import { ForbiddenError, InputError } from '../errors/input-error.js';
import type { Service } from '../runtime/service.js';
import { storeTime } from '../store/clock.js';
import { decrypt, encrypt } from '../store/encryption.js';
import { ConflictError, NotFoundError } from '../store/errors.js';
import { deleteHostRequest, findHostRequest, insertHostRequest } from '../store/host-requests.js';
import { findHost, hostRequestPlace, type Host } from '../store/hosts.js';
import { post } from '../store/outbox.js';
import type { Db, Tx } from '../store/store.js';
import type { HostRequestOutcome } from '../store/tables/hosts.js';
import { topic } from '../store/topics.js';
import { watchStore } from '../store/watch.js';
import { newId } from '../text/ids.js';
import { explainAbsence, roughly } from './labels.js';

/** For a host that goes away, or whose notification is lost. */
const LOOK_AGAIN_MS = 1000;

/** Input and answer must survive JSON. `run` may be called twice, if a worker dies under it. */
export interface HostRequest<Input, Answer> {
  kind: string;
  run(service: Service, input: Input, signal?: AbortSignal): Answer | Promise<Answer>;
}

export class HostAwayError extends ConflictError {
  override readonly name: string = 'HostAwayError';
}

/** For a check that can be done without. A host that has just died still looks present for a while. */
export const GLANCE_MS = 5000;

const FAILURES = {
  notFound: NotFoundError,
  conflict: ConflictError,
  forbidden: ForbiddenError,
  invalid: InputError,
  failed: Error,
};

/** Workers find it by its kind, in `src/worker/host-requests.ts`. */
export function defineHostRequest<Input, Answer>(
  kind: string,
  run: HostRequest<Input, Answer>['run'],
): HostRequest<Input, Answer> {
  return { kind, run };
}

/**
 * Has a host answer a request now.
 * @throws what the request throws, or {@link HostAwayError}. If the host went away meanwhile, it may have been done.
 */
export async function askHost<Input, Answer>(
  service: Service,
  host: string,
  request: HostRequest<Input, Answer>,
  input: Input,
  options: { timeoutMs?: number; signal?: AbortSignal } = {},
): Promise<Answer> {
  if (host === service.host) return request.run(service, input, options.signal);
  const { store } = service;
  const { timeoutMs = readTuning(service.env).hostAnswerMs, signal } = options;
  const { name } = await requirePresent(store.db, host);
  const id = await store.write(
    async (tx) => send(tx, host, request.kind, input, (await storeTime(tx.db)) + timeoutMs),
    {},
  );
  const look = async (): Promise<HostRequestOutcome | undefined> => {
    const row = await findHostRequest(store.db, id);
    if (row?.outcome) return decrypt(store.db, hostRequestPlace(id, 'outcome'), row.outcome);
    await requirePresent(store.db, host);
    return undefined;
  };
  try {
    const outcome = await watchStore(store, look, {
      topics: [topic('hostRequest', id)],
      timeoutMs,
      signal,
      lookAgainMs: LOOK_AGAIN_MS,
    });
    if (!outcome) throw new HostAwayError(`Host ${name} did not answer within ${roughly(timeoutMs)}.`);
    if (outcome.kind === 'answered') return outcome.answer as Answer;
    throw new FAILURES[outcome.kind](outcome.message);
  } finally {
    await store.write((tx) => {
      tx.maySyncLater = true;
      return deleteHostRequest(tx, id);
    }, {});
  }
}

/** Has a host answer a request once the transaction is committed, or whenever it is back. Nobody hears the answer. */
export async function postHostRequest<Input>(
  tx: Tx,
  host: string,
  request: HostRequest<Input, unknown>,
  input: Input,
): Promise<void> {
  await send(tx, host, request.kind, input, null);
}

/** The answer, or else what `instead` makes of the words that say why the host could not give one. */
export function unlessAway<Answer>(
  asked: Promise<Answer>,
  instead: (absence: string) => Answer | Promise<Answer>,
): Promise<Answer> {
  return asked.catch((error: unknown) => {
    if (error instanceof HostAwayError) return instead(error.message);
    throw error;
  });
}

async function requirePresent(db: Db, id: string): Promise<Host> {
  const host = await findHost(db, id);
  if (host?.status === 'present') return host;
  throw new HostAwayError(host ? explainAbsence(host) : `Host ${id} is away: no worker has run on it.`);
}

async function send(
  tx: Tx,
  host: string,
  kind: string,
  input: unknown,
  expiresAt: number | null,
): Promise<string> {
  const id = newId('errand');
  await insertHostRequest(tx, {
    id,
    host,
    kind,
    input: encrypt(tx.db, hostRequestPlace(id, 'input'), input),
    expiresAt,
  });
  await post(tx, host, { action: 'start', workflow: 'errand', id });
  return id;
}
