// What the doctor learns from a store of either kind.
import type { HookRun } from '../../hooks/contract.js';
import { migrate } from '../../store/migrations/migrate.js';
import { SqliteConnection, SqliteQueries } from '../../store/sqlite.js';
import { broken, type Verdict } from './finding.js';

/** What the end of the event log says about one project. */
export interface History {
  /** Newest first. */
  hookRuns: HookRun[];
  /** How often each tool was called. */
  calls: Map<string, number>;
}

export interface Inspection {
  verdicts: Verdict[];
  history: History;
}

export const LATEST_EVENTS = 200_000;
export const NO_HISTORY: History = { hookRuns: [], calls: new Map() };

export function toHistory(hookEvents: string[], calls: [string, number][]): History {
  return {
    hookRuns: hookEvents.map((body) => (JSON.parse(body) as { hook: HookRun }).hook),
    calls: new Map(calls),
  };
}

/** Nothing, unless the schema is later than the one that a new store would get. */
export async function judgeVersion(store: string, version: number): Promise<Verdict | undefined> {
  const connection = await SqliteConnection.open(':memory:');
  const db = new SqliteQueries(async (query) => connection.query(query));
  try {
    await migrate(db);
    const known = (await db.selectFrom('migrations').select('version').execute()).length;
    if (version <= known) return undefined;
    return broken(
      `${store} has schema version ${version}, and this Holdfast knows only ${known}.`,
      'Upgrade Holdfast.',
    );
  } finally {
    connection.close();
  }
}
