// Runs what docker-compose.yml describes as plain processes on loopback. Its own commands, variables and health checks
// are used, with only addresses and mount points changed. Temporal's images are stood in for by its development server.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { builtFile } from '../../src/config/installation.js';
import { choosePort } from '../../src/engine/ports.js';
import { postgresProgram, psql, startPostgres } from '../support/postgres.js';
import { createTestService, TEMPORAL_BIN } from '../support/service.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface ComposeService {
  image?: string;
  entrypoint?: string[] | null;
  command?: string[] | null;
  restart: string;
  environment: Record<string, string | null>;
  healthcheck?: { test: string[] };
  ports?: { host_ip: string; published: string; target: number }[];
  volumes?: { type: 'bind' | 'volume'; source: string; target: string }[];
  deploy?: { replicas: number };
}

export function readCompose(envFile: string) {
  const args = ['--env-file', envFile, '-f', join(ROOT, 'docker-compose.yml'), 'config', '--format', 'json'];
  const text = execFileSync('docker-compose', args, { encoding: 'utf8', stdio: 'pipe' });
  return (JSON.parse(text) as { services: Record<string, ComposeService> }).services;
}

export function createEnvFile(folder: string) {
  const file = join(folder, '.env');
  execFileSync(join(ROOT, 'deploy/create-env.sh'), [file], { stdio: 'pipe' });
  return file;
}

export function readDynamicConfig(file: string) {
  const settings = parse(readFileSync(file, 'utf8')) as Record<string, [{ value: unknown }]>;
  return Object.fromEntries(Object.entries(settings).map(([key, [{ value }]]) => [key, value]));
}

export async function startArrangement() {
  // Disposing of it ends every process that has its HOME.
  const machine = createTestService();
  const postgres = await startPostgres();
  onTestFinished(async () => {
    await machine.dispose();
    await postgres.dispose();
  });
  const folder = machine.project();
  const services = readCompose(createEnvFile(folder));
  symlinkSync(builtFile('src/cli/main.js'), join(folder, 'holdfast'));
  symlinkSync(TEMPORAL_BIN, join(folder, 'temporal'));
  const { HOME, HOLDFAST_MANAGED_SETTINGS } = machine.env;
  const PATH = [folder, dirname(postgresProgram('psql')), process.env.PATH].join(':');
  const shared = {
    5432: Number(new URL(postgres.url).port),
    7233: await choosePort(),
    7878: await choosePort(),
  };

  const volume = (name: string) => {
    mkdirSync(join(folder, 'volumes', name), { recursive: true });
    return join(folder, 'volumes', name);
  };

  /** One container of a service, whose own ports clash with no other's. */
  async function container(name: string) {
    const { entrypoint, command, environment, healthcheck, volumes = [] } = services[name]!;
    const ports: Record<string, number> = { ...shared, 9464: await choosePort() };
    const localise = (text: string) => {
      const mount = volumes.find(({ target }) => `${text}/`.startsWith(`${target}/`));
      if (mount)
        return (
          (mount.type === 'bind' ? mount.source : volume(mount.source)) + text.slice(mount.target.length)
        );
      return text
        .replace(/^0\.0\.0\.0$|\b(postgres(?=:5432)|temporal(?=:7233))/, '127.0.0.1')
        .replace(/(?<=^|:)\d+(?=$|\/)/, (port) => String(ports[port] ?? port));
    };
    const given = Object.entries(environment).flatMap(([key, value]) =>
      value === null ? [] : [[key, localise(value)]],
    );
    const env: Record<string, string> = {
      PATH,
      HOME,
      HOLDFAST_MANAGED_SETTINGS,
      ...Object.fromEntries(given),
    };
    const cwd = volume('workspaces');
    const run = ([program, ...args]: string[]) =>
      promisify(execFile)(program!, args.map(localise), { env, cwd });
    const own = [...(entrypoint ?? []), ...(command ?? [])];
    return {
      env,
      run: (line = own) => run(line),
      healthy: () =>
        expect.poll(() => run(healthcheck!.test.slice(1)), { timeout: 120_000, interval: 250 }).toBeTruthy(),
      start([program, ...args] = own) {
        const child = spawn(program!, args.map(localise), {
          env,
          cwd,
          stdio: ['ignore', 'ignore', 'inherit'],
        });
        const exited = once(child, 'exit');
        return { stop: (signal: NodeJS.Signals) => (child.kill(signal), exited) };
      },
    };
  }

  async function up(name: string) {
    const { start, healthy, env } = await container(name);
    const started = start();
    await healthy();
    return { ...started, env };
  }

  // The image's superuser is not called holdfast.
  const superuser = Object.assign(new URL(postgres.url), { username: 'postgres' });
  psql(postgres.url, `create role postgres superuser login password '${superuser.password}'`);
  psql(superuser.href, 'alter role holdfast rename to initial');
  const database = await container('postgres');
  await database.healthy();
  await database.run([
    'psql',
    '-X',
    '-v',
    'ON_ERROR_STOP=1',
    '-f',
    '/docker-entrypoint-initdb.d/databases.sql',
    superuser.href,
  ]);

  /** A Temporal with nothing in it but the namespace. */
  async function newTemporal() {
    const temporal = await container('temporal');
    const settings = Object.entries(readDynamicConfig(temporal.env.DYNAMIC_CONFIG_FILE_PATH!)).map(
      ([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`,
    );
    const server = 'temporal server start-dev --headless --log-level never --ip 127.0.0.1 --port 7233';
    const started = temporal.start([...server.split(' '), ...settings]);
    await (await container('temporal-namespace')).run();
    return started;
  }

  const url = `http://127.0.0.1:${shared[7878]}`;
  return { services, postgres, superuser: superuser.href, url, volume, container, up, newTemporal };
}
