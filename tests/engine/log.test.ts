import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createHome } from '../../src/config/home.js';
import { createLog } from '../../src/engine/log.js';
import { scratch } from '../support/scratch.js';

const LONG = 'x'.repeat(11 * 2 ** 20);

it('sets a long log aside at start', () => {
  const home = createHome({ HOLDFAST_HOME: scratch({ 'logs/api.log': LONG }) });
  createLog(home, 'api').info('listening');
  expect(JSON.parse(readFileSync(join(home.logs, 'api.log'), 'utf8'))).toMatchObject({ msg: 'listening' });
  expect(statSync(join(home.logs, 'api.log.1')).size).toBe(LONG.length);
});

it('rotates a log that grows while it is open', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const home = createHome({ HOLDFAST_HOME: scratch() });
  const log = createLog(home, 'worker');
  log.info(LONG);
  vi.advanceTimersToNextTimer();
  log.info('later');
  expect(JSON.parse(readFileSync(join(home.logs, 'worker.log'), 'utf8'))).toMatchObject({ msg: 'later' });
});
