import { openSync, writeSync } from 'node:fs';
import { pino, stdTimeFunctions, type Logger } from 'pino';
import type { Home } from '../config/home.js';
import { logPath, rotateLogs } from './log-files.js';

const ROTATE_EVERY_MS = 60_000;

/** Writes at once, so that the last lines before a crash are on disk. A full disk loses lines, not the process. */
export function createLog(home: Home, name: string): Logger {
  const file = openSync(logPath(home, name), 'a', 0o600);
  let hasGap = false;
  const write = (line: string): void => {
    try {
      const text = hasGap ? `\nSome lines could not be written here.\n${line}` : line;
      hasGap = writeSync(file, text) < Buffer.byteLength(text);
    } catch {
      hasGap = true;
    }
  };
  const log = pino({ base: { pid: process.pid }, timestamp: stdTimeFunctions.isoTime }, { write });
  const rotate = (): void => {
    try {
      rotateLogs(home);
    } catch (error) {
      log.warn({ err: error }, 'could not rotate the logs');
    }
  };
  rotate();
  setInterval(rotate, ROTATE_EVERY_MS).unref();
  return log;
}
