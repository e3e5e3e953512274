import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import type { Home } from '../config/home.js';
import { logPath, rotateLogs } from './log-files.js';

const ROTATE_EVERY_MS = 60_000;

/** Writes at once, so that the last lines before a crash are on disk. */
export function createLog(home: Home, name: string): Logger {
  const file = destination({ dest: logPath(home, name), sync: true, mode: 0o600 });
  const log = pino({ base: { pid: process.pid }, timestamp: stdTimeFunctions.isoTime }, file);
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
