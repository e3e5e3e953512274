// The API process.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { readTuning } from '../config/tuning.js';
import { connectClient } from '../engine/connect.js';
import { startCourier } from '../engine/deliver.js';
import { openService, readOrCreate } from '../engine/open-service.js';
import { choosePort } from '../engine/ports.js';
import { announce, recordedApiPort } from '../engine/records.js';
import { serve } from '../engine/serve.js';
import { createApp } from './app.js';

await serve(async () => {
  const tuning = readTuning();
  const service = await openService('api', process.env);
  const { home, log } = service;
  const token = readOrCreate(home.token, () => randomBytes(32).toString('base64url'));
  chmodSync(home.token, 0o600);
  const courier = startCourier(service, await connectClient(home, process.env), tuning);

  const listener = getRequestListener(createApp({ ...service, tuning }, token).fetch);
  const server = createServer((request, response) => void listener(request, response));
  // No port is everyone's first choice, or one home would take another's while that restarts.
  await listen(server, await choosePort(recordedApiPort(home))).catch(() => listen(server, 0));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  announce(home, 'api', { url });
  log.info({ url }, 'the API is ready');

  return {
    async stop() {
      courier.stop();
      server.close();
      server.closeAllConnections();
      await service.store.close();
    },
  };
});

async function listen(server: Server, port: number): Promise<void> {
  await once(server.listen(port, '127.0.0.1'), 'listening');
}
