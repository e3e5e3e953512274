// The API over a real store, in this process. It has no engine, so what it accepts is stored and never run.
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { request, type IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Client } from '@temporalio/client';
import { HoldfastClient, type TokenRequest } from '../../src/client/index.js';
import type { Environment } from '../../src/config/home.js';
import { readTuning } from '../../src/config/tuning.js';
import { joinHosts } from '../../src/hosts/heartbeat.js';
import { createApp } from '../../src/server/app.js';
import { listen } from '../../src/server/listen.js';
import { startTelemetry } from '../../src/telemetry/telemetry.js';
import { openService } from '../../src/worker/open-service.js';
import { createDatabase } from '../support/postgres.js';
import { ON_POSTGRES } from '../support/store.js';

export const HOME_TOKEN = 'the-home-token';

interface Sent {
  token?: string | null;
  headers?: Record<string, string>;
  body?: unknown;
}

export async function startLoneApi(given: Environment = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-api-')));
  const env = {
    HOME: root,
    HOLDFAST_HOME: join(root, 'home'),
    HOLDFAST_MANAGED_SETTINGS: join(root, 'managed.json'),
    HOLDFAST_DATABASE_URL: ON_POSTGRES ? createDatabase() : undefined,
    ...given,
  };
  const service = await openService('api', env);
  // With no engine to ask, it is never ready.
  const away = { options: {}, connection: { withDeadline: () => Promise.reject(new Error('away')) } };
  const telemetry = await startTelemetry(service, away as unknown as Client, 'api');
  const notifications = { trigger() {}, consoleUrl: () => url };
  const app = createApp({ ...service, tuning: readTuning(env), telemetry, notifications }, HOME_TOKEN);
  const listening = await listen(app, { host: '127.0.0.1', port: 0 });
  const { url } = listening;
  const as = (token: string) => new HoldfastClient({ url, token });
  const client = as(HOME_TOKEN);

  /** `line` is such as "GET /v1/me". Unlike `fetch`, this can set Host. */
  async function send(line: string, { token = HOME_TOKEN, headers, body }: Sent = {}) {
    const [method, path] = line.split(' ');
    const all = { ...(token && { authorization: `Bearer ${token}` }), ...headers };
    const sent = request(url + path, { method, headers: all, agent: false });
    sent.end(body === undefined ? undefined : JSON.stringify(body));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    const type = response.headers['content-type'] ?? '';
    const answer = type.includes('event-stream') ? void response.destroy() : await text(response);
    const json = type.startsWith('application/json') ? JSON.parse(answer!) : undefined;
    return { status: response.statusCode!, headers: response.headers, text: answer, json };
  }

  return {
    app,
    url,
    listening,
    client,
    as,
    send,
    home: service.home,
    store: service.store,
    cwd: mkdtempSync(join(root, 'project-')),
    token: async (asked: TokenRequest) => (await client.tokens.create(asked)).token,
    /** A shared store takes work only for a host that has been there. */
    async addHost() {
      await (await joinHosts(service, readTuning(env), { engine: '', version: '0' })).left();
    },
    async stop() {
      await listening.close();
      await telemetry.stop();
      await service.store.close();
      rmSync(root, { recursive: true, force: true });
    },
  };
}

export type LoneApi = Awaited<ReturnType<typeof startLoneApi>>;
