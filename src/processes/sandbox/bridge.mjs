// node bridge.mjs SOCKET PORT
// Runs inside the sandbox, and offers the proxy's unix socket as a loopback port, which is all that most
// clients can use. It prints a line when ready, and leaves when it is the sandbox's last process.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const [path, port] = process.argv.slice(2);

/** The proxy starts at the same time as we do. @type {() => Promise<void>} */
async function waitForProxy() {
  for (let attempt = 1; ; attempt++) {
    const probe = connect(path);
    try {
      await once(probe, 'connect');
      probe.destroy();
      return;
    } catch (error) {
      if (attempt === 5000) throw error;
      await sleep(5);
    }
  }
}

/** Pid 1 is bubblewrap's own. @type {() => boolean} */
function isAlone() {
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name)).length <= 2;
}

const server = createServer({ allowHalfOpen: true }, (client) => {
  const proxy = connect({ path, allowHalfOpen: true });
  client.on('error', () => proxy.destroy());
  proxy.on('error', () => client.destroy());
  client.pipe(proxy).pipe(client);
}).listen(Number(port), '127.0.0.1');

await Promise.all([once(server, 'listening'), waitForProxy()]);
console.log('ready');

// Twice in a row, because one listing can miss a process that forks and exits meanwhile.
for (let alone = 0; alone < 2; alone = isAlone() ? alone + 1 : 0) await sleep(100);
process.exit();
