import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { missing } from '../../../support/programs.js';
import { scratch, writeFiles } from '../../../support/scratch.js';
import { isRunning, project, REPOSITORY, SCRIPTED } from './project.js';

const hover = (file_path = 'a.txt') => ({ operation: 'hover', file_path, line: 1, character: 1 });
const FILES = { 'a.txt': 'fine', 'hang.txt': 'hang', 'crash.txt': 'crash', 'frozen/keep': '' };

function scripted(options = {}, server = {}) {
  const { ask, root } = project({ ...SCRIPTED, ...server }, FILES, options);
  return {
    ask,
    root,
    who: async (overrides = {}, more = {}) => JSON.parse(await ask(hover(), overrides, more)),
  };
}

const withEnv = (env: object, sandbox?: object) => ({
  commands: { env: { PATH: process.env.PATH, ...env }, spool: '', sandbox },
});

it("shares a server, which gets the session's environment and its settings", async () => {
  const { who } = scripted({}, { env: { OWN: 'x' }, settings: { a: { b: 7 } } });
  const [first, second] = await Promise.all([
    who(withEnv({ A: 'a\n$b', SHLVL: '1' })),
    who(withEnv({ A: 'a\n$b', SHLVL: '2' })),
  ]);
  expect(second.pid).toBe(first.pid);
  expect(first).toMatchObject({ env: { A: 'a\n$b', OWN: 'x' }, setting: 7, wrote: true });
  expect(first.env).not.toHaveProperty('VITEST');
  expect((await who(withEnv({ A: 'other' }))).env.A).toBe('other');
});

it('closes an idle server, with what it started', async () => {
  const { pid, child } = await scripted({ lspIdleMs: 1 }).who();
  await expect.poll(() => [pid, child].filter(isRunning)).toEqual([]);
});

it('keeps to the limit by closing one that is not in use', async () => {
  const projects = [scripted({ lspMaxServers: 1 }), scripted({ lspMaxServers: 1 })];
  const answers = await Promise.all(projects.map(({ who }) => who()));
  expect(answers.map(({ pid }) => pid).filter(isRunning)).toHaveLength(1);
});

it('replaces a server that died, and reports one that keeps dying', async () => {
  const { who, ask } = scripted();
  const { pid } = await who();
  process.kill(pid, 'SIGKILL');
  expect((await who()).pid).not.toBe(pid);
  await expect(ask(hover('crash.txt'))).rejects.toThrow('exit code 3: Out of cheese');
});

it('times out, and replaces a server that goes on hanging', async () => {
  const { who, ask } = scripted();
  const { pid } = await who();
  const hang = () => ask(hover('hang.txt'), {}, { lspTimeoutMs: 1000 });
  await expect(hang()).rejects.toMatchObject({ kind: 'timeout' });
  expect(isRunning(pid)).toBe(true);
  await expect(hang()).rejects.toMatchObject({ kind: 'timeout' });
  expect((await who()).pid).not.toBe(pid);
});

it.each([
  [{ command: 'no-such-server' }, /exit code 127.*no-such-server: not found/],
  [{ args: ['-e', 'process.stdout.write("Hello\\r\\n\\r\\n"); setInterval(() => {}, 1000)'] }, /not LSP/],
])('explains a server that is none: %j', async (server, message) => {
  await expect(scripted({}, server).who()).rejects.toThrow(message);
});

it('takes pushed diagnostics only for the present text, and never takes silence for health', async () => {
  const { ask, root } = scripted();
  const check = (text: string, more = {}) => {
    writeFiles(root, { 'a.txt': text });
    return ask({ operation: 'diagnostics', file_path: 'a.txt' }, {}, more);
  };
  expect(await check('a bad')).toBe('a.txt:1:3: warning: Bad');
  expect(await check('good')).toBe('No problems reported.');
  await expect(check('silent', { lspTimeoutMs: 600 })).rejects.toMatchObject({ kind: 'timeout' });
  await expect(ask({ ...hover(), operation: 'references' })).rejects.toThrow('does not offer references');
});

it.skipIf(missing('bwrap')).each([[[]], [['a.test']]])(
  'runs a server in the sandbox, with the domains %j',
  async (allowedDomains) => {
    const { who, root } = scripted({ lspIdleMs: 1 });
    const writable = [root, REPOSITORY, realpathSync(join(REPOSITORY, 'node_modules'))];
    const plan = { isolateFiles: true, isolateNetwork: true, allowedDomains, writable, hidden: [] };
    const session = () => withEnv({}, { ...plan, readOnly: [join(root, 'frozen'), scratch()] });
    const [first, second] = await Promise.all([who(session()), who(session())]);
    expect(first).toMatchObject({ wrote: false, env: { TMPDIR: '/tmp' } });
    expect(second.id).toBe(first.id);
  },
);
