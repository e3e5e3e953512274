import { copyFileSync, readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';

const MAX_LOG_BYTES = 10 * 1024 * 1024;

export function logPath(home: Home, name: string): string {
  return join(home.logs, `${name}.log`);
}

/** Moves each long log's content to NAME.log.1. It copies and truncates, since the writers keep their files open. */
export function rotateLogs(home: Home): void {
  for (const name of readdirSync(home.logs)) {
    const path = join(home.logs, name);
    if (!name.endsWith('.log') || statSync(path).size <= MAX_LOG_BYTES) continue;
    copyFileSync(path, `${path}.1`);
    truncateSync(path);
  }
}

export function readLogFrom(home: Home, name: string, offset = 0): string {
  const bytes = readFileSync(logPath(home, name), { flag: 'a+' });
  return bytes.toString('utf8', offset <= bytes.length ? offset : 0);
}
