import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { StartFailure } from '../../../src/cli/service/start-failure.js';
import { createHome } from '../../../src/config/home.js';
import { createLog } from '../../../src/engine/log.js';
import { identify } from '../../../src/processes/identity.js';
import { scratch } from '../../support/scratch.js';

it('gives the errors of this start alone, without stacks or JSON', () => {
  const earlier = 'Error: of last week\n';
  const home = createHome({ HOLDFAST_HOME: scratch({ 'logs/api.log': earlier }) });
  const path = join(home.logs, 'api.log');
  const log = createLog(home, 'api');
  log.info('opening the store');
  log.fatal({ err: new Error('database is locked') }, 'cannot start');
  appendFileSync(path, 'Error: uncaught\n    at main (main.js:1:1)\n\nNode.js v20.20.2\n');
  const identity = identify(process.pid)!;
  const record = { part: 'api', identity, version: '0', ready: false, logOffset: earlier.length } as const;
  expect(new StartFailure(home, record, 'stopped').message).toBe(
    `The API stopped:\n  cannot start: database is locked\n  Error: uncaught\nIts log is ${path}`,
  );
});
