// A store as an earlier release left it, with the job's repository. Both are kept as text, with marks in place of
// the paths and the port that they were written with.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'libsql';
import { createHome } from '../../src/config/home.js';
import { postgresProgram } from '../support/postgres.js';
import type { TestService } from '../support/service.js';

export const STORES = join(import.meta.dirname, '../fixtures/stores');
export const MODEL = 'anthropic/kept';

/** What the store's owner would have noted. The token and the secret open nothing but a copy of this store. */
export interface Notes {
  host: string;
  job: string;
  parkedTurn: string;
  token: string;
  webhookSecret: string;
}

export const projectOf = (service: TestService) => join(dirname(service.home.root), 'project');

export function git(service: TestService, args: string[], input?: string) {
  return execFileSync('git', args, { cwd: projectOf(service), env: service.env, encoding: 'utf8', input });
}

export function createRepository(service: TestService) {
  mkdirSync(projectOf(service));
  git(service, ['init', '-q', '-b', 'main']);
  git(service, ['config', 'user.name', 'ci']);
  git(service, ['config', 'user.email', 'ci@example.com']);
}

const marksOf = (service: TestService, receiver: string) =>
  Object.entries({
    '/@ROOT@': dirname(service.home.root),
    'http://@RECEIVER@': receiver,
    // A session knows the files that it has read by the hashes of their paths.
    '@HASH_A@': hash('sha256', join(projectOf(service), 'a.txt')),
    '@HASH_B@': hash('sha256', join(projectOf(service), 'b.txt')),
  });

export function keep(folder: string, service: TestService, receiver: string, notes: Notes) {
  const url = service.env.HOLDFAST_DATABASE_URL;
  const sql = marksOf(service, receiver).reduce(
    (text, [mark, real]) => text.replaceAll(real, mark),
    url ? dumpPostgres(url) : dumpSqlite(service.home.store),
  );
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'store.sql'), sql);
  writeFileSync(join(folder, 'repository.txt'), git(service, ['fast-export', '--all']));
  writeFileSync(join(folder, 'notes.json'), `${JSON.stringify(notes, null, 2)}\n`);
}

/** Uses none of today's store code, so that the service finds the schema as it was. */
export function restore(folder: string, service: TestService, receiver: string): Notes {
  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  const notes = JSON.parse(read('notes.json')) as Notes;
  writeFileSync(join(createHome(service.env).root, 'host'), notes.host);
  createRepository(service);
  git(service, ['fast-import', '--quiet'], read('repository.txt'));
  git(service, ['reset', '-q', '--hard']);
  const sql = marksOf(service, receiver).reduce(
    (text, [mark, real]) => text.replaceAll(mark, real),
    read('store.sql'),
  );
  const url = service.env.HOLDFAST_DATABASE_URL;
  if (url) execFileSync(postgresProgram('psql'), ['-Xq', '-v', 'ON_ERROR_STOP=1', url], { input: sql });
  else {
    const database = new Database(service.home.store);
    database.exec(`pragma foreign_keys = off; begin; ${sql} commit`);
    database.close();
  }
  return notes;
}

function dumpSqlite(file: string) {
  const database = new Database(file);
  const rows = (sql: string) => database.prepare(sql).raw().all() as string[][];
  const lines = rows(
    "select sql from sqlite_master where sql is not null and name != 'sqlite_sequence' order by rowid",
  ).flat();
  for (const [table] of rows(
    "select name from sqlite_master where type = 'table' order by name = 'sqlite_sequence', rowid",
  )) {
    const values = rows(`pragma table_info("${table}")`).map(([, name]) => `quote("${name}")`);
    if (table === 'sqlite_sequence') lines.push('delete from sqlite_sequence');
    for (const row of rows(`select ${values.join()} from "${table}"`))
      lines.push(`insert into "${table}" values (${row.join(', ')})`);
  }
  database.close();
  return lines.map((line) => `${line};\n`).join('');
}

function dumpPostgres(url: string) {
  const dump = execFileSync(postgresProgram('pg_dump'), ['--inserts', '--no-owner', '--no-privileges', url]);
  // Comments, and settings that only some versions of PostgreSQL know.
  return String(dump).replace(/^(--.*|\\(un)?restrict .*|SET .*|)\n/gm, '');
}
