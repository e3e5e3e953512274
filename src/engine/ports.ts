import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export const LOOPBACK = '127.0.0.1';

// Below the ports that systems hand to outgoing connections, which could take ours while the engine is down.
const FIRST_PORT = 20_000;
const LAST_PORT = 32_000;
const RELEASE_WAIT_MS = 2000;

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
    );
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}

/** A killed process counts as ended before its last thread has exited and closed its ports. */
async function becomesFree(port: number): Promise<boolean> {
  const deadline = performance.now() + RELEASE_WAIT_MS;
  while (!(await isFree(port))) {
    if (performance.now() > deadline) return false;
    await sleep(20);
  }
  return true;
}

/** The last port if it is free, else a random one, so that homes that start together do not all want the same. */
export async function choosePort(last?: number, except?: number): Promise<number> {
  if (last !== undefined && (await becomesFree(last))) return last;
  for (;;) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if (port !== except && (await isFree(port))) return port;
  }
}
