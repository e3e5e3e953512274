import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { HoldfastClient } from '../../src/client/index.js';
import { builtFile } from '../../src/config/installation.js';
import { lockFreeHome } from '../../src/engine/lock-home.js';
import { identify } from '../../src/processes/identity.js';
import { liveRecords } from '../../src/processes/records.js';
import { createFleet } from '../support/hosts.js';
import { createDatabase, missingPostgres } from '../support/postgres.js';
import { missing } from '../support/programs.js';
import { bash, runningService, untilFile } from '../support/running-service.js';
import { scratch } from '../support/scratch.js';
import { createTestService } from '../support/service.js';

/** So long that only the end of the work ends a drain, however busy the machine is. */
const DRAIN = { HOLDFAST_DRAIN_MS: '600000' };

/** Waits out the moment that a leaving worker gives every stage, which alone must not be what saves the work. */
const untilDraining = (home: string) =>
  expect
    .poll(() => readFileSync(join(home, 'logs/worker.log'), 'utf8'))
    .toContain('work is still running as the worker leaves');

describe('a worker that gets SIGTERM', () => {
  const world = runningService({ env: DRAIN });

  it('finishes an MCP call, leaves a command running, begins nothing, and closes its servers', async () => {
    const server = {
      command: 'sh',
      args: [
        '-c',
        'echo $$ > server.pid; exec "$0" "$1"',
        process.execPath,
        resolve('tests/catalog/server.mjs'),
      ],
    };
    const cwd = world.service.project({
      '.mcp.json': JSON.stringify({ mcpServers: { s: server } }),
      '.holdfast/settings.json': JSON.stringify({ mcpWaitMs: 60_000 }),
    });
    const place = { cwd, trust: true, mode: 'bypassPermissions' } as const;
    const say = {
      name: 'mcp__s__say',
      input: { text: 'said', touch: join(cwd, 'asked'), after: join(cwd, 'answer') },
    };
    const inProcess = await world.submit({ ...place, calls: [say, bash('touch next')] });
    const command = await world.submit({
      ...place,
      calls: [bash(`echo ran >> runs; ${untilFile('go')}; echo real`)],
    });
    await expect.poll(() => existsSync(join(cwd, 'asked'))).toBe(true);
    await expect.poll(() => existsSync(join(cwd, 'runs'))).toBe(true);

    const stopped = world.service.kill('worker', 'SIGTERM');
    await expect.poll(() => world.client.hosts.list()).toMatchObject([{ status: 'leaving' }]);
    await untilDraining(world.service.home.root);
    expect(liveRecords(world.service.home, 'worker')).toMatchObject([{ leaving: true }]);
    writeFileSync(join(cwd, 'answer'), '');
    await stopped;
    expect(existsSync(join(cwd, 'next'))).toBe(false);
    await expect.poll(() => identify(Number(readFileSync(join(cwd, 'server.pid'), 'utf8')))).toBeUndefined();
    await expect.poll(() => world.client.hosts.list()).toMatchObject([{ status: 'away' }]);

    writeFileSync(join(cwd, 'go'), '');
    await world.revive();
    expect((await world.client.turns.wait(inProcess.turn)).results).toMatchObject([
      { content: 'said' },
      { isError: false },
    ]);
    expect((await world.client.turns.wait(command.turn)).results).toMatchObject([{ content: 'real\n' }]);
    expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
  });
});

it('a worker that leaves a call behind exits with 0, however long it waits for it', async ({
  onTestFinished,
}) => {
  const service = createTestService();
  onTestFinished(() => service.dispose());
  const client = new HoldfastClient(await service.endpoint());
  await service.kill('worker');
  const worker = service.spawnCli(['worker'], { env: { HOLDFAST_DRAIN_MS: '1' } });
  const server = { command: process.execPath, args: [resolve('tests/catalog/server.mjs')] };
  const cwd = service.project({
    '.mcp.json': JSON.stringify({ mcpServers: { s: server } }),
    '.holdfast/settings.json': JSON.stringify({ mcpWaitMs: 60_000 }),
  });
  const input = { text: 'said', touch: join(cwd, 'asked'), after: join(cwd, 'never') };
  const calls = [{ name: 'mcp__s__say', input }];
  await client.turns.submit({ cwd, trust: true, mode: 'bypassPermissions', calls });
  await expect.poll(() => existsSync(join(cwd, 'asked'))).toBe(true);

  worker.child.kill('SIGTERM');
  const [exitCode] = await once(worker.child, 'exit');
  expect(worker.output.stderr).not.toContain('deleted or moved');
  expect(exitCode).toBe(0);
});

it('gives each replica the first home that is free', () => {
  const folder = scratch();
  expect([lockFreeHome(folder).number, lockFreeHome(folder).number]).toEqual([1, 2]);
});

describe.skipIf(missingPostgres() || missing('bwrap'))('a worker in a container', () => {
  it('has its home to itself, counts a restart as a reboot, and can wait for its commands', async ({
    onTestFinished,
  }) => {
    const fleet = await createFleet({ HOLDFAST_DATABASE_URL: createDatabase() });
    onTestFinished(() => fleet.dispose());
    const host = fleet.host('box');
    const [cwd, homes] = [host.project(), host.project()];
    const contained = (args: string[], env = {}) => {
      const box = ['--dev-bind', '/', '/', '--unshare-pid', '--proc', '/proc', '--die-with-parent'];
      const child = spawn('bwrap', [...box, process.execPath, builtFile('src/cli/main.js'), ...args], {
        env: { ...host.env, ...env },
      });
      let stderr = '';
      child.stderr.on('data', (chunk) => (stderr += chunk));
      return { child, done: once(child, 'close').then(() => ({ exitCode: child.exitCode, stderr })) };
    };
    const start = () => contained(['worker', '--homes', homes, '--wait-for-commands'], DRAIN);
    const submit = (command: string) =>
      fleet.client.turns.submit({ session: 'boxed', cwd, mode: 'bypassPermissions', calls: [bash(command)] });

    const first = start();
    await expect.poll(() => fleet.client.hosts.list()).toMatchObject([{ name: 'box-1', status: 'present' }]);
    const lost = await submit(`echo ran >> runs; ${untilFile('never')}`);
    await expect.poll(() => existsSync(join(cwd, 'runs'))).toBe(true);
    for (const { done } of ['worker', 'down'].map((command) =>
      contained([command], { HOLDFAST_HOME: join(homes, '1') }),
    ))
      expect((await done).stderr).toContain('in use by Holdfast in another container');

    first.child.kill('SIGKILL');
    await first.done;
    const second = start();
    expect((await fleet.client.turns.wait(lost.turn)).results).toMatchObject([{ errorKind: 'interrupted' }]);
    expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
    expect(readdirSync(homes)).toEqual(['1']);

    // Only a process in there can name the worker.
    const [{ pid }] = (await fleet.client.hosts.list())[0]!.workers as [{ pid: number; version: string }];
    const waited = await submit(`kill -TERM ${pid}; ${untilFile('go')}; echo real`);
    await untilDraining(join(homes, '1'));
    writeFileSync(join(cwd, 'go'), '');
    expect((await second.done).exitCode).toBe(0);
    start();
    expect((await fleet.client.turns.wait(waited.turn)).results).toMatchObject([{ content: 'real\n' }]);
  });
});
