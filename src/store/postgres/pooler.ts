// A pooler in transaction mode hands each transaction to any of its connections to the server. Prepared statements,
// the timeouts that free a frozen writer's locks, and LISTEN all belong to one connection.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Connection, type Limits } from './connection.js';

const LONGEST_WAIT_MS = 5000;

/** @throws if the URL leads to a pooler that does not keep a client on one connection. */
export async function requireOwnSessions(first: Connection, url: string, limits: Limits): Promise<void> {
  const pid = await serverPidOf(first);
  // A pooler makes up the process id that it tells its client.
  if (pid === (first.client as { processID?: number }).processID) return;
  const second = await Connection.open(url, limits);
  try {
    if (pid !== (await serverPidOf(second)) && (await hears(first, second))) return;
  } finally {
    await second.close();
  }
  throw new Error(
    "it is behind a pooler in transaction or statement mode. Connect directly, or set PgBouncer's pool_mode to session for this database",
  );
}

async function serverPidOf(connection: Connection): Promise<unknown> {
  return (await connection.query('select pg_backend_pid() as pid')).rows[0]?.pid;
}

/** Between two transactions, a client of such a pooler has no connection on which to hear anything. */
async function hears(listener: Connection, speaker: Connection): Promise<boolean> {
  const channel = `holdfast_probe_${randomBytes(6).toString('hex')}`;
  await listener.query(`listen ${channel}`);
  const signal = AbortSignal.timeout(LONGEST_WAIT_MS);
  const hearing = Promise.allSettled([once(listener.client, 'notification', { signal })]);
  await speaker.query(`notify ${channel}`);
  const [{ status }] = await hearing;
  await listener.query(`unlisten ${channel}`);
  return status === 'fulfilled';
}
