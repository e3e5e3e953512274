import { ForbiddenError, InputError } from '../errors/input-error.js';
import type { Service } from '../runtime/service.js';
import { storeTime } from '../store/clock.js';
import { decrypt, encrypt } from '../store/encryption.js';
import { ConflictError, NotFoundError } from '../store/errors.js';
import {
  deleteHostRequest,
  findHostRequest,
  hostRequestsFor,
  updateHostRequest,
} from '../store/host-requests.js';
import { hostRequestPlace } from '../store/hosts.js';
import type { HostRequestOutcome, HostRequestsTable } from '../store/tables/hosts.js';
import { markChanged, topic } from '../store/topics.js';
import type { HostRequest } from './requests.js';

export type AnyHostRequest = HostRequest<never, unknown>;

/** Answers a request that the store holds for this host, unless it is done or nobody wants it any more. */
export async function runHostRequest(
  service: Service,
  known: readonly AnyHostRequest[],
  id: string,
): Promise<void> {
  const { store, host } = service;
  const row = await findHostRequest(store.db, id);
  if (row?.host !== host || row.outcome !== null) return;
  if (row.expiresAt !== null && row.expiresAt < (await storeTime(store.db))) return;
  const outcome = await attempt(service, known, row);
  await store.write(async (tx) => {
    tx.maySyncLater = true;
    if (row.expiresAt === null) {
      await deleteHostRequest(tx, id);
      return;
    }
    await updateHostRequest(tx, id, { outcome: encrypt(tx.db, hostRequestPlace(id, 'outcome'), outcome) });
    markChanged(tx, topic('hostRequest', id));
  }, {});
}

async function attempt(
  service: Service,
  known: readonly AnyHostRequest[],
  row: HostRequestsTable,
): Promise<HostRequestOutcome> {
  try {
    const request = known.find(({ kind }) => kind === row.kind);
    if (!request) throw new Error(`The host's Holdfast does not know the request "${row.kind}". Upgrade it`);
    const input = decrypt(service.store.db, hostRequestPlace(row.id, 'input'), row.input);
    return { kind: 'answered', answer: await request.run(service, input as never) };
  } catch (error) {
    const { message } = error as Error;
    if (row.expiresAt === null || !(error instanceof InputError))
      service.log.warn({ err: error, kind: row.kind }, 'a host request failed');
    if (error instanceof ForbiddenError) return { kind: 'forbidden', message };
    if (error instanceof NotFoundError) return { kind: 'notFound', message };
    if (error instanceof ConflictError) return { kind: 'conflict', message };
    return { kind: error instanceof InputError ? 'invalid' : 'failed', message };
  }
}

/** Does what was left for this host, whatever became of its workflow, and drops what nobody waits for any more. */
export async function catchUpOnHostRequests(
  service: Service,
  known: readonly AnyHostRequest[],
): Promise<void> {
  const { store, host } = service;
  const rows = await hostRequestsFor(store.db, host);
  for (const { id, expiresAt } of rows) {
    if (expiresAt === null) await runHostRequest(service, known, id);
    else if (expiresAt < (await storeTime(store.db)))
      await store.write((tx) => deleteHostRequest(tx, id), {});
  }
}
