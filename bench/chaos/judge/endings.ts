import type { Ending } from '../fleet.js';
import type { Run } from '../run.js';

/** The longest that the engine or the database is likely to be away after a fault. */
const OUTAGE_MS = 30_000;

/** For a part that nobody killed. One that cannot reach the engine or the database refuses to start, and is tried again. */
export function judgeEnding(run: Run, { part, victim, wasReady }: Ending): void {
  const hadOutage = run.ledger
    .entries()
    .some(({ subject, atMs }) => ['engine', 'database'].includes(subject) && Date.now() - atMs < OUTAGE_MS);
  if (!wasReady && hadOutage && (part === 'worker' || part === 'api'))
    run.count('Starts that failed in an outage', part);
  else run.report('crash', `the ${part} ${victim.pid} of ${victim.host.name} ended by itself`);
}
