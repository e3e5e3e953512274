// A real PgBouncer on loopback, in front of one database.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { choosePort } from '../../src/engine/ports.js';

export const PGBOUNCER = process.env.PGBOUNCER_BIN ?? 'pgbouncer';

/** Returns the database's URL through it. It stops with the test. */
export async function startPgBouncer(
  target: string,
  mode: 'session' | 'transaction' | 'statement',
  poolSize = 20,
) {
  const url = new URL(target);
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'holdfast-pgbouncer-')), await choosePort()];
  const settings = [
    '[databases]',
    `* = host=127.0.0.1 port=${url.port}`,
    '[pgbouncer]',
    `listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =`,
    `auth_type = scram-sha-256\nauth_file = users\npool_mode = ${mode}\ndefault_pool_size = ${poolSize}`,
  ];
  writeFileSync(join(folder, 'pgbouncer.ini'), `${settings.join('\n')}\n`);
  writeFileSync(join(folder, 'users'), `"${url.username}" "${url.password}"\n`);
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (user) chmodSync(folder, 0o755);
  const child = spawn(PGBOUNCER, ['pgbouncer.ini'], {
    ...user,
    cwd: folder,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true });
  });
  await new Promise((resolve, reject) => {
    let log = '';
    child.stderr.on('data', (data) => (log += data).includes('process up') && resolve(undefined));
    exited.then(() => reject(new Error(`PgBouncer did not start: ${log}`)), reject);
  });
  url.port = String(port);
  return url.href;
}
