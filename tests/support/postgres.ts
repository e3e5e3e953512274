// A real, throwaway PostgreSQL on loopback. The benchmarks can use it too, so it imports nothing of vitest.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { choosePort } from '../../src/engine/ports.js';
import { missing } from './programs.js';

const DEBIAN = '/usr/lib/postgresql';

export interface TestPostgres {
  /** The superuser's URL. */
  url: string;
  /** The process of which all its others are children. */
  pid(): number;
  /** `crash` leaves it to recover from its log at the next start. */
  stop(how?: 'clean' | 'crash'): Promise<void>;
  start(): Promise<void>;
  dispose(): Promise<void>;
}

/** The path of one of PostgreSQL's programs, or its bare name if PostgreSQL is not installed. */
export function postgresProgram(name: string): string {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [
    ...(process.env.PATH ?? '').split(delimiter),
    ...versions.map((it) => join(DEBIAN, it, 'bin')),
  ];
  const initdb = folders.map((folder) => join(folder, 'initdb')).find((path) => existsSync(path));
  return initdb ? join(dirname(realpathSync(initdb)), name) : name;
}

/** For `describe.skipIf(missingPostgres())`. */
export function missingPostgres(): boolean {
  return missing(postgresProgram('initdb'));
}

/** The URL of a new, empty database, by default on the server that the whole test run shares. */
export function createDatabase(server = process.env.TEST_POSTGRES_URL, options = ''): string {
  if (!server) throw new Error('No PostgreSQL was started for this test run');
  const name = `test_${randomBytes(6).toString('hex')}`;
  psql(server, `create database ${name} ${options}`);
  return new URL(`/${name}`, server).href;
}

/** Runs SQL, and returns its rows as lines. */
export function psql(url: string, sql: string): string {
  const args = ['-XAtq', '-v', 'ON_ERROR_STOP=1', '-c', sql, url];
  return execFileSync(postgresProgram('psql'), args, { encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** A server of its own, for a test that stops it. Others use `createDatabase()`. */
export async function startPostgres(settings: Record<string, string> = {}): Promise<TestPostgres> {
  const root = mkdtempSync(join(tmpdir(), 'holdfast-postgres-'));
  const [data, log, passwordFile] = [join(root, 'data'), join(root, 'log'), join(root, 'password')];
  const password = randomBytes(12).toString('hex');
  const port = await choosePort();
  writeFileSync(passwordFile, password);
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (user) for (const path of [root, passwordFile]) chownSync(path, user.uid, user.gid);
  const options = { ...user, cwd: root, env: { PATH: process.env.PATH, LC_ALL: 'C' } };
  const run = (program: string, args: string[]) =>
    promisify(execFile)(postgresProgram(program), args, options);

  // Cleans up when its input closes, which happens however this process ends.
  const script = 'read _; "$0" stop -D "$1/data" -m immediate; rm -rf "$1"';
  const janitor = spawn('sh', ['-c', script, postgresProgram('pg_ctl'), root], {
    ...options,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const cleaned = once(janitor, 'exit');
  const all = {
    port,
    listen_addresses: "'127.0.0.1'",
    unix_socket_directories: "''",
    max_connections: 300,
    shared_buffers: '32MB',
    fsync: 'off',
    ...settings,
  };
  const server: TestPostgres = {
    url: `postgres://holdfast:${password}@127.0.0.1:${port}/postgres`,
    pid: () => Number.parseInt(readFileSync(join(data, 'postmaster.pid'), 'utf8')),
    async start() {
      await run('pg_ctl', ['start', '-D', data, '-l', log]).catch((cause: unknown) => {
        throw new Error(`PostgreSQL did not start: ${readFileSync(log, 'utf8')}`, { cause });
      });
    },
    async stop(how = 'clean') {
      await run('pg_ctl', ['stop', '-D', data, '-m', how === 'clean' ? 'fast' : 'immediate']);
    },
    async dispose() {
      janitor.stdin.end();
      await cleaned;
    },
  };
  try {
    const login = ['-U', 'holdfast', '-A', 'scram-sha-256', '--pwfile', passwordFile];
    await run('initdb', ['-D', data, '-E', 'UTF8', '--no-sync', ...login]);
    const lines = Object.entries(all).map(([name, value]) => `${name} = ${value}\n`);
    writeFileSync(join(data, 'postgresql.auto.conf'), lines.join(''));
    await server.start();
  } catch (error) {
    await server.dispose();
    throw error;
  }
  return server;
}
