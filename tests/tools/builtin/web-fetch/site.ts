import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

/** A server on loopback for the current test, which records who reached it. */
export async function site(handler: RequestListener) {
  const seen = { requests: [] as IncomingMessage[], connections: 0 };
  const server = createServer((request, response) => {
    seen.requests.push(request);
    handler(request, response);
  });
  server.on('connection', () => seen.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { seen, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}

export const serving = (type: string, body: string | Uint8Array, headers = {}, code = 200) =>
  site((_request, response) =>
    response.writeHead(code, { ...(type && { 'content-type': type }), ...headers }).end(body),
  );
