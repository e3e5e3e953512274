import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { official } from './rig.js';

test.each([
  'initialize',
  'tools_call',
  'elicitation-sep1034-client-defaults',
  'auth/metadata-default',
  'auth/scope-step-up',
  'auth/resource-mismatch',
  'auth/pre-registration',
])('the conformance scenario %s passes', async (scenario) => {
  const command = `node ${resolve('tests/mcp/conformance-client.mjs')}`;
  const args = [official('conformance'), 'client', '--command', command, '--scenario', scenario];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { cwd: scratch() });
  expect(stdout + stderr).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
});
