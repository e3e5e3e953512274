// Only reads. Opening the store as the service does would migrate it and take its lock.
import type { Environment } from '../../config/home.js';
import { messageOf } from '../../errors/message-of.js';
import { POSTGRES } from '../../store/inspection.js';
import { describeDatabase } from '../../store/location.js';
import { Connection, LIMITS } from '../../store/postgres/connection.js';
import { requireOwnSessions } from '../../store/postgres/pooler.js';
import { broken, ok, warning, type Verdict } from './finding.js';
import { judgeKey, judgeVersion, NO_HISTORY, toHistory, type Inspection } from './history.js';

export async function inspectPostgres(url: string, folder: string, env: Environment): Promise<Inspection> {
  const name = describeDatabase(url);
  let connection: Connection | undefined;
  try {
    const open = (connection = await Connection.open(url, LIMITS));
    await requireOwnSessions(open, url, LIMITS);
    const rows = async <Row>(text: string, values: string[] = []): Promise<Row[]> =>
      (await open.queryArrays(text, values)).rows as Row[];
    const [[server, fsync, commits, size, migrations, hasKeys] = []] = await rows<string[]>(POSTGRES.facts);
    const risks: Verdict[] = [fsync, commits].includes('off')
      ? [
          warning(
            `${name} does not wait for its disk, so after a power cut a call could run twice.`,
            'Turn `fsync` and `synchronous_commit` on.',
          ),
        ]
      : [];
    if (!migrations) return { verdicts: [ok(`${name} is empty`), ...risks], history: NO_HISTORY };
    const [[version] = [0]] = await rows<[number]>(POSTGRES.version);
    const tooNew = await judgeVersion(name, version);
    if (tooNew) return { verdicts: [tooNew], history: NO_HISTORY };
    const hooks = await rows<[string]>(POSTGRES.hookRuns, [folder]);
    const calls = await rows<[string, number]>(POSTGRES.callCounts, [folder]);
    const key = hasKeys ? judgeKey(url, env, await rows(POSTGRES.keys)) : [];
    return {
      verdicts: [
        ok(`${name} answers (PostgreSQL ${server}, ${size}, schema version ${version})`),
        ...key,
        ...risks,
      ],
      history: toHistory(hooks.flat(), calls),
    };
  } catch (error) {
    const remedy = 'Check HOLDFAST_DATABASE_URL, and that the server runs.';
    return { verdicts: [broken(`${name} cannot be read: ${messageOf(error)}`, remedy)], history: NO_HISTORY };
  } finally {
    await connection?.close();
  }
}
