// The advisory locks of writes, all of which end with their transaction. A write that runs alone holds the store's
// lock. A scoped one shares that, shares the lock of its session tree or holds it, and holds those of its scope.
import { TABLES_BY_LOCK, type LockKind, type Scope } from '../scopes.js';
import type { Command } from './batch.js';

/** "hold", in ASCII. The release before takes it for every write. Advisory locks belong to one database. */
const STORE = 0x686f6c64;
const COMMIT = STORE + 1;

export interface Lock {
  kind: LockKind;
  id: string;
}

/** How far a write may reach. */
export type Reach = 'scope' | 'tree' | 'store';

/** For the kinds that lie in a session tree: a session of that tree, given the lock's id. */
const SESSION_OF: Partial<Record<LockKind, string>> = {
  lane: '(select job_id from lanes where id = $1)',
  item: '(select job_id from items where id = $1)',
  session: '$1',
  script: '$1',
  tickets: '$1',
};

const KINDS = Object.keys(TABLES_BY_LOCK) as LockKind[];

export const frequent = (sql: string, ...parameters: unknown[]): Command => ({
  sql,
  parameters,
  isFrequent: true,
});

export const LOCK_STORE: Command = frequent(`select pg_advisory_xact_lock(${STORE})`);
export const SHARE_STORE: Command = frequent(`select pg_advisory_xact_lock_shared(${STORE})`);

/** Scoped writes take it for their last statements, so that events' ids rise in the order of their commits. */
export const LOCK_COMMIT: Command = frequent(`select pg_advisory_xact_lock(${COMMIT})`);

export function keyOf({ kind, id }: Lock): string {
  return `${kind} ${id}`;
}

/** In the order in which they are taken. */
export function locksOf(scope: Scope): Lock[] {
  const ids = { ...scope, session: scope.session ?? scope.tree };
  return KINDS.flatMap((kind) => (ids[kind] === undefined ? [] : { kind, id: ids[kind] }));
}

export function isInTree({ kind }: Lock): boolean {
  return kind in SESSION_OF;
}

/** Locks the tree in which `lock` lies, and answers with its `root`. A session that is yet to be made is its own. */
export function lockTree({ kind, id }: Lock, how: 'exclusive' | 'shared'): Command {
  const root = `coalesce((select root_id from sessions where id = ${SESSION_OF[kind]}), $1)`;
  return frequent(`select root, ${call(how, "'tree ' || root")} from (select ${root} as root) found`, id);
}

export function lockOne(lock: Lock, how: 'exclusive' | 'shared'): Command {
  return frequent(`select ${call(how, '$1')}`, keyOf(lock));
}

function call(how: 'exclusive' | 'shared', name: string): string {
  return `pg_advisory_xact_lock${how === 'shared' ? '_shared' : ''}(hashtextextended(${name}, 0))`;
}

/** The server's own timeout misses a process that froze halfway through sending or reading a statement. */
export function evictStalled(stallMs: number): string {
  return `
    select pg_terminate_backend(pid) from pg_locks join pg_stat_activity using (pid)
    where locktype = 'advisory' and objid = ${STORE} and granted and datname = current_database()
      and wait_event_type = 'Client' and state_change < now() - interval '${stallMs} ms'`;
}
