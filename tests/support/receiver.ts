// An HTTP server on loopback that keeps what it is sent.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Received {
  path: string;
  headers: Record<string, string>;
  body: Buffer;
}

export async function startReceiver() {
  const server = createServer((request, response) => {
    void buffer(request).then(
      (body) => {
        const one = { path: request.url ?? '', headers: request.headers as Record<string, string>, body };
        receiver.received.push(one);
        receiver.answer(response, one);
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const receiver = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    received: [] as Received[],
    answer: (response: ServerResponse, _request: Received): unknown => response.end(),
    bodies: () => receiver.received.map(({ body }) => JSON.parse(String(body))),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
  return receiver;
}
