import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Callback {
  url: string;
  /** The query of the first request that carries the expected `state`. */
  received: Promise<URLSearchParams>;
  close(): void;
}

/** Where the browser returns to. It listens on loopback only. */
export async function listenForCallback(state: string, port: number): Promise<Callback> {
  const server = createServer();
  const received = new Promise<URLSearchParams>((done) => {
    server.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.split('?').slice(1).join('?'));
      const isOurs = query.get('state') === state;
      response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' });
      response.end(
        isOurs
          ? 'You can close this page and return to the terminal.'
          : 'This is not the sign-in that Holdfast is waiting for.',
      );
      if (isOurs) done(query);
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    received,
    close: () => server.close().closeAllConnections(),
  };
}
