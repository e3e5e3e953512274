// Starts a peer's process from agents/, with the server that it needs.
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { startParts } from '../../src/cli/service/start.js';
import { createHome, type Environment } from '../../src/config/home.js';
import { readyRecord } from '../../src/processes/records.js';
import { createDatabase, psql, startPostgres } from '../../tests/support/postgres.js';
import { createTestService, type TestService } from '../../tests/support/service.js';
import { SYNCED } from '../support/distant-database.js';
import { bytesUnder, childrenOf } from '../support/processes.js';
import type { Order, Report } from './agents/serve.js';
import type { Start } from './contender.js';
import { builtAgent } from './prepare.js';

const NO_TELEMETRY = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_TELEMETRY: '1',
  DISABLE_ERROR_REPORTING: '1',
  DISABLE_AUTOUPDATER: '1',
  DO_NOT_TRACK: '1',
  LANGSMITH_TRACING: 'false',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
};

interface Server {
  env: Environment;
  pid: number;
  stored(): number;
  dispose?(): Promise<void>;
}

export interface Peer {
  agent: string;
  server?(scratch: TestService): Promise<Server>;
  /** Its agents' loops run in child processes. */
  loopsInChildren?: boolean;
}

/** The same server, with the same flags, as Holdfast's own. */
export async function temporalServer({ env }: TestService): Promise<Server> {
  const home = createHome(env);
  await startParts(home, env, ['engine']);
  const engine = readyRecord(home, 'engine')!;
  return {
    env: { TEMPORAL_ADDRESS: engine.address },
    pid: engine.identity.pid,
    stored: () => bytesUnder(home.root),
  };
}

/** It syncs its commits, as Holdfast's store does. */
export async function postgresServer(): Promise<Server> {
  const postgres = await startPostgres(SYNCED);
  const url = createDatabase(postgres.url);
  return {
    env: { DBOS_SYSTEM_DATABASE_URL: url },
    pid: postgres.pid(),
    stored: () => Number(psql(url, 'select pg_database_size(current_database())')),
    dispose: () => postgres.dispose(),
  };
}

export function startPeer(peer: Peer): Start {
  return async (modelEnv) => {
    // No part of Holdfast is started. This gives a scratch HOME, and ends whatever was started under it.
    const scratch = createTestService({ env: { ...modelEnv, ...NO_TELEMETRY } });
    const folder = scratch.project();
    const server = await peer.server?.(scratch);
    const waiting = new Map<string, (report: Report) => void>();

    async function launch(): Promise<ChildProcess> {
      const env = { ...scratch.env, ...server?.env };
      const started = fork(builtAgent(peer.agent), { cwd: folder, env, execArgv: ['--no-deprecation'] });
      started.once('exit', () => waiting.forEach((settle, id) => settle({ id, error: 'its process ended' })));
      const [first] = await Promise.race([once(started, 'message'), once(started, 'exit')]);
      if (first !== 'ready') throw new Error(`${peer.agent} did not start`);
      return started.on('message', (report: Report) => waiting.get(report.id)?.(report));
    }

    let child = await launch();
    const ask = (order: Order): Promise<string> =>
      new Promise((resolve, reject) => {
        waiting.set(order.id, (report) => {
          waiting.delete(order.id);
          if ('text' in report) resolve(report.text);
          else reject(new Error(report.error));
        });
        child.send(order);
      });

    return {
      folder,
      loopsInChildren: peer.loopsInChildren,
      run: (id, prompt) => ask({ id, prompt }),
      resume: (id) => ask({ id }),
      pids: async () => [child.pid as number],
      serverPids: async () => (server ? [server.pid] : []),
      stored: async () => server?.stored() ?? bytesUnder(scratch.userHome),
      async crash() {
        const loops = peer.loopsInChildren ? childrenOf(child.pid as number) : [];
        for (const pid of [...loops, child.pid as number]) process.kill(pid, 'SIGKILL');
        await once(child, 'exit');
        child = await launch();
      },
      async dispose() {
        await scratch.dispose();
        await server?.dispose?.();
      },
    };
  };
}
