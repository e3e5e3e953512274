import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { distrust, listTrusted, trust } from '../../src/config/trust.js';
import { hookOn, LOCAL, PROJECT, rulesOf, USER, world } from './world.js';

const everything = {
  permissions: {
    allow: ['Bash'],
    ask: ['Edit'],
    deny: ['Grep'],
    defaultMode: 'acceptEdits',
    additionalDirectories: ['/srv'],
    blockReadsOutsideWorkingDirectories: true,
  },
  env: { NODE_OPTIONS: '--require ./x.js' },
  sandbox: {
    enabled: false,
    isolateFiles: false,
    network: { allowedDomains: ['a.test'] },
    filesystem: { allowWrite: ['/'], denyRead: ['/k'] },
  },
  autoMode: { deny: ['nothing at all'] },
  maxParallelCalls: 99,
  ...hookOn('Stop', { type: 'command', command: './x.sh' }),
};

test.each([PROJECT, LOCAL, 'repo/.holdfast/settings.json'])(
  '%s can only restrict until it is trusted',
  (file) => {
    const { load, at, holdfastHome } = world({ [file]: everything, [USER]: { sandbox: { enabled: true } } });
    const before = load();
    expect(rulesOf(before)).toEqual(['deny Grep', 'ask Edit']);
    expect([before.env, before.defaultMode]).toEqual([{}, undefined]);
    expect(before).toMatchObject({
      hooks: [],
      additionalDirectories: [],
      blockReadsOutside: true,
      sandbox: { enabled: true, isolateFiles: true, allowedDomains: [], allowWrite: [], denyRead: ['/k'] },
      autoMode: { deny: [] },
      options: { maxParallelCalls: 10 },
      notices: [expect.stringContaining(`holdfast trust ${at('repo')}`)],
    });

    trust(holdfastHome, at('repo'));
    expect(rulesOf(load())).toContain('allow Bash');
    expect(load()).toMatchObject({
      trusted: true,
      hooks: [{ event: 'Stop' }],
      env: everything.env,
      sandbox: { enabled: false },
    });

    expect(distrust(holdfastHome, at('repo'))).toBe(at('repo'));
    expect(load()).toEqual(before);
  },
);

test("an untrusted project cannot switch off the user's hooks", () => {
  const { load } = world({
    [PROJECT]: { disableAllHooks: true },
    [USER]: hookOn('Stop', { type: 'command', command: 'x' }),
  });
  expect([load().hooks.length, load({ trust: true }).hooks.length]).toEqual([1, 0]);
});

test('--trust is not remembered', () => {
  const { load } = world();
  expect([load({ trust: true }).trusted, load().trusted]).toEqual([true, false]);
});

test('trust covers a whole repository by its real path, and no repository inside it', () => {
  const { at, load, holdfastHome } = world({
    'repo/pkg/a': '',
    'repo/vendor/other/.git/HEAD': '',
    'repo2/a': '',
  });
  symlinkSync(at('repo/pkg'), at('link'));
  expect(trust(holdfastHome, at('link'))).toBe(at('repo'));
  const trusted = ['repo', 'link', 'repo/vendor/other', 'repo2'].map((dir) => load({}, dir).trusted);
  expect(trusted).toEqual([true, true, false, false]);
});

test('outside of git, trust covers one folder, and can be withdrawn after it is gone', () => {
  const { at, load, holdfastHome } = world({ 'downloads/unpacked/a': '' });
  trust(holdfastHome, at('downloads'));
  expect(load({}, 'downloads/unpacked').trusted).toBe(false);
  rmSync(at('downloads'), { recursive: true });
  expect(() => trust(holdfastHome, at('downloads'))).toThrow('not a folder');
  expect([distrust(holdfastHome, at('downloads')), listTrusted(holdfastHome)]).toEqual([at('downloads'), []]);
});

test('processes that trust at the same time lose nothing', async () => {
  const { at, holdfastHome } = world();
  const shares = [0, 1, 2].map((writer) =>
    Array.from({ length: 15 }, (_, index) => at(`p${writer}-${index}`)),
  );
  for (const dir of shares.flat()) mkdirSync(dir);
  const module = new URL('../../src/config/trust.ts', import.meta.url).href;
  const script = `import { trust } from '${module}'; const [home, ...dirs] = process.argv.slice(1); for (const dir of dirs) trust(home, dir);`;
  await Promise.all(
    shares.map((dirs) =>
      execa('node', ['--import', 'tsx', '--input-type=module', '-e', script, holdfastHome, ...dirs]),
    ),
  );
  expect(new Set(listTrusted(holdfastHome))).toEqual(new Set(shares.flat()));
});
