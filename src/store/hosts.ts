// Which hosts there are, and which of them are there now. All times are the store's own.
import { storeTime } from './clock.js';
import { fromJson } from './json.js';
import { firstRow } from './precompiled.js';
import { change, deleteBy, listBy, updateBy, upsertBy } from './queries.js';
import type { Db } from './store.js';
import type { HostsTable, WorkersTable } from './tables/hosts.js';

export const DEFAULT_POOL = 'default';

export function hostRequestPlace(id: string, column: 'input' | 'outcome'): string {
  return `${column} of ${id}`;
}

export interface Host extends Omit<HostsTable, 'retiredAt'> {
  /** Only a `present` host takes work. One that is `leaving` is finishing what it has. */
  status: 'present' | 'leaving' | 'away' | 'retired';
  seenAt: number;
  /** How long it has been silent. Zero while it is present or leaving. */
  awayMs: number;
  /** Those that are there now. */
  workers: { pid: number; version: string }[];
}

/** In the order of their names. */
export async function listHosts(db: Db): Promise<Host[]> {
  const [now, hosts, workers] = await Promise.all([
    storeTime(db),
    db.selectFrom('hosts').selectAll().orderBy('name').orderBy('id').execute(),
    db.selectFrom('workers').selectAll().orderBy('id').execute(),
  ]);
  return hosts.map((host) =>
    judge(
      host,
      workers.filter((worker) => worker.host === host.id),
      now,
    ),
  );
}

export const workersOf = listBy('workers', 'host');

export async function findHost(db: Db, idOrName: string): Promise<Host | undefined> {
  const hosts = await listHosts(db);
  return hosts.find(({ id }) => id === idOrName) ?? hosts.find(({ name }) => name === idOrName);
}

function judge({ retiredAt, ...host }: HostsTable, workers: WorkersTable[], now: number): Host {
  const there = workers.filter(({ state, dueAt }) => state !== 'left' && dueAt >= now);
  const seenAt = Math.max(0, ...workers.map((worker) => worker.seenAt));
  const whileThere = there.some(({ state }) => state === 'working') ? 'present' : 'leaving';
  const whileGone = retiredAt === null ? 'away' : 'retired';
  return {
    ...host,
    status: there.length > 0 ? whileThere : whileGone,
    seenAt,
    awayMs: there.length > 0 ? 0 : Math.max(0, now - seenAt),
    workers: there.map(({ process, version }) => ({ pid: fromJson(process).pid, version })),
  };
}

export const updateHost = updateBy('hosts', 'id');
export const saveHost = upsertBy('hosts', 'id');
export const saveWorker = upsertBy('workers', 'id');
export const deleteWorker = deleteBy('workers', 'id');

export const reinstateHost = change((db, host: string) =>
  db.updateTable('hosts').set({ retiredAt: null }).where('id', '=', host).where('retiredAt', 'is not', null),
);

export const findRetiredHost = firstRow((db, id: string) =>
  db.selectFrom('hosts').select('name').where('id', '=', id).where('retiredAt', 'is not', null),
);

export const findHostOfSession = firstRow((db, sessionId: string) =>
  db
    .selectFrom('sessions')
    .innerJoin('hosts', 'hosts.id', 'sessions.host')
    .select(['hosts.id', 'hosts.name'])
    .where('sessions.id', '=', sessionId),
);
