import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

// Below the ports that systems hand to outgoing connections, which could take ours while the engine is down.
const FIRST_PORT = 20_000;
const LAST_PORT = 32_000;

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
    );
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}

/** The preferred port if it is free, else a random one, so that homes that start together do not all want the same. */
export async function choosePort(preferred?: number, except?: number): Promise<number> {
  let port = preferred ?? randomInt(FIRST_PORT, LAST_PORT);
  while (port === except || !(await isFree(port))) port = randomInt(FIRST_PORT, LAST_PORT);
  return port;
}
