import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI_VERSION } from '../../src/engine/engine-version.js';
import { serverCommand } from '../../src/engine/server-command.js';
import { scratch } from '../support/scratch.js';

const NAME = `temporal-${CLI_VERSION}`;

test.runIf(process.platform === 'linux')("only Holdfast's own copy is run through the loader", () => {
  const own = join(scratch(), NAME);
  copyFileSync('/bin/bash', own);
  const [loader, ...rest] = serverCommand(own);
  expect(rest).toEqual([own]);
  expect(execFileSync(loader!, [own, '-c', 'echo ran'], { encoding: 'utf8' })).toBe('ran\n');
  expect(serverCommand('/bin/bash')).toEqual(['/bin/bash']);
});

test('a program that names no loader is run as it is', () => {
  const script = join(scratch({ [NAME]: '#!/bin/sh\n' }), NAME);
  expect(serverCommand(script)).toEqual([script]);
});
