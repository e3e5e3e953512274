// A PostgreSQL that syncs its commits, behind a delay line.
import pg from 'pg';
import { createDatabase, startPostgres } from '../../tests/support/postgres.js';
import { startDelayLine, type DelayLine, type Traffic } from './delay-line.js';
import type { CpuByPart } from './parts.js';
import { cpuMilliseconds } from './processes.js';
import { median } from './rig.js';

export const SYNCED = { fsync: 'on', synchronous_commit: 'on', full_page_writes: 'on' };
const PINGS = 101;

export async function withDistantDatabase(
  work: (line: DelayLine, databaseCpu: () => CpuByPart) => Promise<void>,
): Promise<void> {
  const postgres = await startPostgres(SYNCED);
  const line = await startDelayLine(createDatabase(postgres.url));
  try {
    await work(line, () => ({ PostgreSQL: cpuMilliseconds([postgres.pid()]) }));
  } finally {
    line.close();
    await postgres.dispose();
  }
}

/** Sets the delay, and resolves with the milliseconds that a query then really takes. */
export async function setDistance(line: DelayLine, delayMs: number): Promise<number> {
  await line.order({ delayMs });
  const client = new pg.Client(line.url);
  await client.connect();
  const times: number[] = [];
  while (times.length < PINGS) {
    const started = performance.now();
    await client.query('select 1');
    times.push(performance.now() - started);
  }
  await client.end();
  return median(times);
}

export function describeTraffic(
  { roundTrips, answers, heldMs, mostConnections }: Traffic,
  agents: number,
): string {
  return `${(roundTrips / agents).toFixed(0)} round trips an agent, held ${(heldMs / answers).toFixed(2)} ms on average, on up to ${mostConnections} connections`;
}
