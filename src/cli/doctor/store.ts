// Reads the file directly. Opening it as the service does would create it, migrate it and take its lock.
import { existsSync, statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import Database from 'libsql';
import type { Home } from '../../config/home.js';
import type { HookRun } from '../../hooks/contract.js';
import { migrate } from '../../store/migrations/migrate.js';
import { connectSqlite } from '../../store/sqlite.js';
import { broken, ok, reasonOf, type Verdict } from './finding.js';

/** What the end of the event log says about one project. */
export interface History {
  /** Newest first. */
  hookRuns: HookRun[];
  /** How often each tool was called. */
  calls: Map<string, number>;
}

const LATEST_EVENTS = 200_000;
const NO_HISTORY: History = { hookRuns: [], calls: new Map() };

const RECENT = `from events join sessions on sessions.id = events.root_id
  where events.id > (select max(id) from events) - ${LATEST_EVENTS}
  and instr(sessions.workspace || '/', ?) = 1 and body like ?`;

export async function inspectStore(
  home: Home,
  projectRoot = '/',
): Promise<{ verdicts: Verdict[]; history: History }> {
  const file = home.store;
  const without = (verdict: Verdict): { verdicts: Verdict[]; history: History } => ({
    verdicts: [verdict],
    history: NO_HISTORY,
  });
  if (!existsSync(file)) return without(ok('None yet'));
  let database: Database.Database | undefined;
  try {
    // Without a write-ahead log nobody has it open, and even a reader would leave one behind.
    database = new Database(
      `${pathToFileURL(file).href}?mode=ro${existsSync(`${file}-wal`) ? '' : '&immutable=1'}`,
    );
    database.exec('pragma busy_timeout = 5000');
    const [damage] = column<string>(database, 'pragma quick_check(1)');
    if (damage !== 'ok') throw new Error(damage);
    if (column(database, "select 1 from sqlite_master where name = 'migrations'").length === 0)
      return without(ok(`${file} is empty`));
    const [version = 0] = column<number>(database, 'select count(*) from migrations');
    const known = await knownVersion();
    if (version > known)
      return without(
        broken(
          `${file} has schema version ${version}, and this Holdfast knows only ${known}.`,
          'Upgrade Holdfast.',
        ),
      );
    const bytes = statSync(file).size + (statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0);
    const size = `${(bytes / 1024 / 1024).toFixed(1)} MiB`;
    return {
      verdicts: [ok(`${file} is sound (${size}, schema version ${version})`)],
      history: readHistory(database, projectRoot),
    };
  } catch (error) {
    return without(
      broken(
        `${file} cannot be read: ${reasonOf(error)}`,
        "Check its owner and mode. If it is damaged, run `holdfast down` and restore it from a backup or with sqlite3's `.recover`; or move the home folder away to start afresh.",
      ),
    );
  } finally {
    database?.close();
  }
}

function readHistory(database: Database.Database, projectRoot: string): History {
  const folder = projectRoot.replace(/\/?$/, '/');
  const bodies = column<string>(database, `select body ${RECENT} order by events.id desc`, [
    folder,
    '{"type":"hook.ran"%',
  ]);
  const calls = database
    .prepare(`select json_extract(body, '$.tool'), count(*) ${RECENT} group by 1`)
    .raw()
    .all([folder, '{"type":"call.finished"%']) as [string, number][];
  return {
    hookRuns: bodies.map((body) => (JSON.parse(body) as { hook: HookRun }).hook),
    calls: new Map(calls),
  };
}

function column<Value>(database: Database.Database, sql: string, parameters: string[] = []): Value[] {
  return (database.prepare(sql).raw().all(parameters) as [Value][]).map(([value]) => value);
}

/** The version that a new store would get. */
async function knownVersion(): Promise<number> {
  const db = connectSqlite(':memory:');
  try {
    await migrate(db);
    return (await db.selectFrom('migrations').select('version').execute()).length;
  } finally {
    await db.destroy();
  }
}
