// A worker enters its host in the registry, and then says every few seconds that it is still there.
import { hostname } from 'node:os';
import type { Tuning } from '../config/tuning.js';
import { InputError } from '../errors/input-error.js';
import { identify, isAlive, type ProcessIdentity } from '../processes/identity.js';
import type { Service } from '../runtime/service.js';
import { storeTime } from '../store/clock.js';
import {
  DEFAULT_POOL,
  deleteWorker,
  listHosts,
  reinstateHost,
  saveHost,
  saveWorker,
  updateHost,
  workersOf,
} from '../store/hosts.js';
import { fromJson, toJson } from '../store/json.js';
import type { Tx } from '../store/store.js';
import type { HostsTable, WorkersTable } from '../store/tables/hosts.js';
import { newId } from '../text/ids.js';
import { checkLabel } from './labels.js';

export interface Heartbeat {
  /** From now on the host is given no new work on this worker's account. */
  leaving(): Promise<void>;
  left(): Promise<void>;
}

/** So that a slow write or two do not make a host look away. */
const BEATS_IN_TIME = 4;

export async function joinHosts(
  service: Service,
  { hostAwayMs }: Tuning,
  { engine, version }: { engine: string; version: string },
): Promise<Heartbeat> {
  const { store, host, log } = service;
  const worker = {
    id: newId('worker'),
    host,
    version,
    process: toJson(identify(process.pid) as ProcessIdentity),
  };
  let state: WorkersTable['state'] = 'working';

  async function beat(tx: Tx): Promise<void> {
    tx.maySyncLater = true;
    const seenAt = await storeTime(tx.db);
    const news = { state, seenAt, dueAt: seenAt + hostAwayMs };
    await saveWorker(tx, { ...worker, ...news }, news);
    // A retired host that comes back is safe to use again, since retiring it ended all its work.
    await reinstateHost(tx, host);
  }
  const say = (next = state): Promise<void> => {
    state = next;
    return store
      .write(beat, { host })
      .catch((error: unknown) => log.warn({ err: error }, 'could not report to the registry of hosts'));
  };

  await store.write(async (tx) => {
    await enter(tx, service, engine);
    await beat(tx);
    tx.maySyncLater = false;
  });
  let saying: Promise<unknown> | undefined;
  const timer = setInterval(() => {
    saying ??= say().finally(() => (saying = undefined));
  }, hostAwayMs / BEATS_IN_TIME).unref();
  return {
    leaving: () => say('leaving'),
    left() {
      clearInterval(timer);
      return say('left');
    },
  };
}

async function enter(tx: Tx, service: Service, engine: string): Promise<void> {
  const { host: id, env } = service;
  const hosts = await listHosts(tx.db);
  const known = hosts.find((host) => host.id === id);
  const taken = hosts.filter((host) => host.id !== id).map(({ name }) => name);
  const wanted = checkLabel(env.HOLDFAST_HOST_NAME, "A host's name");
  if (wanted && taken.includes(wanted)) {
    const holder = hosts.find(({ name }) => name === wanted);
    if (holder?.status !== 'retired') {
      throw new InputError(
        `Another host is named ${wanted}. Set HOLDFAST_HOST_NAME to another name, or, if that host is gone for good, run "holdfast hosts retire ${wanted}".`,
      );
    }
    await updateHost(tx, holder.id, { name: holder.id });
  }
  // A start without settings, such as by a command that finds the service down, must not move a host.
  const entry: Omit<HostsTable, 'id'> = {
    name: wanted ?? known?.name ?? freeName(taken),
    pool: checkLabel(env.HOLDFAST_POOL, "A pool's name") ?? known?.pool ?? DEFAULT_POOL,
    engine,
    retiredAt: null,
  };
  await saveHost(tx, { id, ...entry }, entry);
  for (const earlier of await workersOf(tx.db, id)) {
    if (earlier.state === 'left' || !isAlive(fromJson(earlier.process))) await deleteWorker(tx, earlier.id);
  }
}

function freeName(taken: string[]): string {
  const base =
    hostname()
      .replace(/[^\w.-]/g, '-')
      .slice(0, 56) || 'host';
  let name = base;
  for (let number = 2; taken.includes(name); number += 1) name = `${base}-${number}`;
  return name;
}
