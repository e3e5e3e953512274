import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { describeTools } from '../../src/mcp/describe.js';
import { scratch } from '../support/scratch.js';
import { configOf, isRunning, node, OWN, rig, until } from './rig.js';

test('a thousand callers from different terminals share one server and one paged list', async () => {
  const { call, count, access, report } = rig(node(OWN, 'modern'));
  const pids = await Promise.all(
    Array.from({ length: 1000 }, (_, n) => call('pid', {}, { env: { ...access.env, PWD: `/tree/${n}` } })),
  );
  expect(new Set(pids).size).toBe(1);
  expect(await report()).toMatchObject({ protocol: '2026-07-28', tools: { length: 10 } });
  expect([count('start'), count('list')]).toEqual([1, 1]);
  expect(await call('pid', {}, { env: { ...access.env, AWS_PROFILE: 'other' } })).not.toBe(pids[0]);
});

test("a server gets the submitter's environment without secrets, and the project's folder", async () => {
  const { call, folder } = rig(
    { ...node(OWN, 'legacy'), env: { OWN: '${MINE}' } },
    { env: { MINE: 'x', ANTHROPIC_API_KEY: 'dummy' } },
  );
  const text = await call('env');
  expect(JSON.parse(text)).toMatchObject({ MINE: 'x', OWN: 'x', CLAUDE_PROJECT_DIR: folder });
  expect(text).not.toContain('dummy');
});

test('an idle server is closed, and started again when it is needed', async () => {
  const { call } = rig(node(OWN, 'legacy'), { idleMs: 100 });
  const pid = await call('pid');
  await until(() => expect(isRunning(pid)).toBe(false));
  expect(await call('pid')).not.toBe(pid);
});

test('a server does not outlive a worker that is killed', async () => {
  const folder = scratch();
  const script = `
    const { McpConnections } = await import('./src/mcp/connections.ts');
    const { callMcpTool } = await import('./src/mcp/call.ts');
    const access = { connections: new McpConnections(process.argv[1]), servers: [JSON.parse(process.argv[2])], env: { PATH: process.env.PATH } };
    const call = { server: 's', tool: 'pid', input: {}, signal: new AbortController().signal };
    console.log((await callMcpTool(access, call)).content[0].text);`;
  const config = JSON.stringify(configOf(node(OWN, 'legacy'), folder));
  const worker = spawn(process.execPath, [
    '--import',
    'tsx',
    '--input-type=module',
    '-e',
    script,
    folder,
    config,
  ]);
  onTestFinished(() => void worker.kill('SIGKILL'));
  const pid = String((await once(worker.stdout, 'data'))[0]).trim();
  expect(isRunning(pid)).toBe(true);
  worker.kill('SIGKILL');
  await until(() => expect(isRunning(pid)).toBe(false));
});

const UNTIL_FIXED = {
  command: 'sh',
  args: [
    '-c',
    'echo try >> log; [ -e fixed ] || { echo no database >&2; exit 7; }; exec "$@"',
    'sh',
    process.execPath,
    OWN,
    'legacy',
  ],
};

test('a dead server is reported with its stderr, and is left alone while it backs off', async () => {
  const { report, count, call } = rig(UNTIL_FIXED, { backoffMs: 60_000 });
  expect(await report()).toMatchObject({
    state: 'failed',
    reason: expect.stringMatching(/exited with 7.*no database/),
  });
  const tries = count('try');
  await expect(call('pid')).rejects.toThrow('was not run');
  expect(count('try')).toBe(tries);
});

test('a server that has been fixed is used again', async () => {
  const { report, folder } = rig(UNTIL_FIXED);
  expect((await report()).state).toBe('failed');
  writeFileSync(join(folder, 'fixed'), '');
  expect((await report()).state).toBe('ready');
});

test('a silent server is late, then fails at its start-up limit; a missing program is named', async () => {
  const silent = { command: 'sleep', args: ['600'] };
  expect((await rig(silent).report(10)).state).toBe('late');
  const { access, folder } = rig(silent, { env: { MCP_TIMEOUT: '300' } });
  expect(await describeTools(access, Infinity)).toMatchObject([
    { reason: expect.stringContaining('within 300 ms') },
  ]);
  const servers = [
    configOf({ command: 'no-such-program' }, folder),
    configOf({ type: 'http', url: '${NONE}' }),
  ];
  expect(await describeTools({ ...access, servers, env: {} }, Infinity)).toMatchObject([
    { reason: expect.stringMatching(/no-such-program.*not found/) },
    { reason: expect.stringContaining('Check the variables') },
  ]);
});
