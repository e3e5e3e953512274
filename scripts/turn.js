import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Lets one setup at a time work on a checkout. This is src/processes/lock.ts in small, since nothing is built yet.
 * @param {string} root
 * @param {() => Promise<void>} work
 * @returns {Promise<void>}
 */
export async function takeTurn(root, work) {
  const lock = join(root, 'dist', '.setup', 'lock');
  const name = `${process.pid}-${randomUUID()}`;
  const draft = `${lock}-${name}`;
  mkdirSync(draft, { recursive: true });
  writeFileSync(join(draft, name), '');
  for (let looks = 0; !take(draft, lock); looks++) {
    if (looks === 50) console.error(`Waiting for another setup, which holds ${lock}`);
    await sleep(100);
  }
  try {
    await work();
  } finally {
    rmSync(join(lock, name), { force: true });
  }
}

/**
 * @param {string} draft
 * @param {string} lock
 * @returns {boolean}
 */
function take(draft, lock) {
  try {
    renameSync(draft, lock);
    return true;
  } catch (error) {
    if (!['ENOTEMPTY', 'EEXIST'].includes(error.code)) throw error;
    for (const owner of readdirSync(lock)) {
      if (!isRunning(Number.parseInt(owner))) rmSync(join(lock, owner), { force: true });
    }
    return false;
  }
}

/**
 * @param {number} pid
 * @returns {boolean}
 */
function isRunning(pid) {
  try {
    // In a new container we may well have the pid of the setup that was killed in the last one.
    return pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}
