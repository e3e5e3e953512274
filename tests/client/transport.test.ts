import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { HoldfastClient } from '../../src/client/index.js';

async function listener() {
  const heard: string[] = [];
  const server = createServer((request, response) => {
    heard.push(request.url!);
    response.end('{"status": "completed"}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { heard, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

it('sends nothing to whatever has taken the port of a service that is away, and follows it when it is back', async () => {
  const [stranger, moved] = [await listener(), await listener()];
  let address: string | undefined;
  const client = new HoldfastClient({
    url: stranger.url,
    token: 'secret',
    relocate: () => address,
    onAway: () => (address = moved.url),
  });
  expect(await client.turns.wait('t')).toEqual({ status: 'completed' });
  expect([stranger.heard.length, moved.heard.length]).toEqual([0, 1]);
});
