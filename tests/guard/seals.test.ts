// What a seal takes for a change, where the kernel holds nothing of the project.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { createHome } from '../../src/config/home.js';
import { builtFile } from '../../src/config/installation.js';
import { loadSettings } from '../../src/config/load-settings.js';
import { acceptChanges, checkSeal, findBrokenSeals, seal } from '../../src/config/seals.js';
import { trust } from '../../src/config/trust.js';
import { planGuard } from '../../src/permissions/guard-plan.js';
import { divide } from '../../src/processes/guard/access.js';

const SETTINGS = `mkdir -p .claude/skills/x; echo {} > .claude/settings.json; echo x > .claude/skills/x/SKILL.md`;

function underLandlock(setup = SETTINGS) {
  const userHome = realpathSync(mkdtempSync(join(process.env.HOME!, 'user-')));
  const cwd = join(userHome, 'project');
  const env = { HOME: userHome, HOLDFAST_MANAGED_SETTINGS: join(userHome, 'managed', 'settings.json') };
  const sh = (text: string) =>
    execFileSync('bash', ['-ec', text], { cwd, env: { ...env, PATH: process.env.PATH } });
  mkdirSync(cwd);
  sh(setup);
  const home = createHome(env);
  const flags = { trust: true };
  const settings = loadSettings({ cwd, flags, env, holdfastHome: home.root });
  const place = { cwd, workingDirectories: [cwd], userHome, holdfastHome: home.root };
  const situation = { ...place, settings, mode: 'default' as const, ownFolders: [], grants: [] };
  const plan = () => divide(planGuard(situation, { flags, submitted: env, service: env })!, 'landlock');
  let count = 0;
  function run(text: string) {
    const name = `command${count++}`;
    seal(home.root, join(home.spools, name), plan().watched);
    sh(text);
    appendFileSync(join(home.root, 'seals', `${name}.seal`), '\n');
    return checkSeal(home.root, join(home.spools, name));
  }
  return { cwd, userHome, home, plan, run, sh };
}

test.each([
  'cp .claude/settings.json copy; mv copy .claude/settings.json',
  'cp -r .claude copy; rm -r .claude; mv copy .claude',
  'mkdir .claude/skills/x/__pycache__ .claude/agents; echo x > .claude/skills/x/notes.md',
])('`%s` changes nothing that is obeyed', (text) => {
  expect(underLandlock().run(text)).toEqual([]);
});

test.each([
  ['echo y > .claude/skills/x/SKILL.md', 'skills'],
  ['ln -s ../../later .claude/skills/later', 'skills'],
  ['mkdir -p .claude/commands/a; echo x > .claude/commands/a/b.md', 'commands'],
  ['rm .claude/settings.json', 'settings.json'],
  ['ln .claude/settings.json open.json', 'settings.json'],
  ['mv .claude/settings.json open.json; ln -s ../open.json .claude/settings.json', 'settings.json'],
  ['mv .claude open; ln -s open .claude', 'settings.json'],
])('`%s` breaks the seal', (text, name) => {
  const { cwd, run } = underLandlock();
  expect(run(text)).toContain(join(cwd, '.claude', name));
});

test("the code cache that Holdfast saves while a command runs does not break its installation's seal", () => {
  const bundle = 'dist/service/holdfast.bundle.js';
  const { cwd, home, sh } = underLandlock(`mkdir -p dist/service; echo 1 > ${bundle}`);
  const spool = join(home.spools, 'command');
  seal(home.root, spool, [{ path: join(cwd, 'dist') }]);
  const codeCache = pathToFileURL(builtFile('src/processes/code-cache.js')).href;
  const program = `import { compileCached } from '${codeCache}'; compileCached('${bundle}', 'worker');`;
  execFileSync(process.execPath, ['--input-type=module', '-e', program], { cwd });
  expect([readdirSync(join(cwd, 'dist/service')).length, checkSeal(home.root, spool)]).toEqual([2, []]);
  sh(`echo 22 > ${bundle}`);
  expect(checkSeal(home.root, spool)).toEqual([join(cwd, 'dist')]);
});

test('a second command cannot hide a change by touching the file', () => {
  const { cwd, home, run } = underLandlock();
  run(`echo '{ }' > .claude/settings.json`);
  run('touch .claude/settings.json');
  expect(findBrokenSeals(home.root)).toEqual([join(cwd, '.claude', 'settings.json')]);
  acceptChanges(home.root, findBrokenSeals(home.root));
  expect(findBrokenSeals(home.root)).toEqual([]);
});

test('an edit through a link that a command made does not mend the seal', () => {
  const { home, run, sh } = underLandlock();
  const broken = run('echo {} > open.json; ln -s ../open.json .claude/settings.local.json');
  sh(`until [[ open.json -nt ${home.root}/seals/command0.seal ]]; do echo '{ }' > open.json; done`);
  expect([broken.length, findBrokenSeals(home.root)]).toEqual([1, broken]);
});

test('what guard.allowWrite opens is not sealed', () => {
  const opened = `mkdir -p ~/.claude; echo "{\\"guard\\": {\\"allowWrite\\": [\\"$PWD/.claude/skills\\"]}}" > ~/.claude/settings.json`;
  expect(underLandlock(`${SETTINGS}; ${opened}`).run('echo y > .claude/skills/x/SKILL.md')).toEqual([]);
});

test('a workspace into which ~/.claude is linked stays open to new files', () => {
  const { cwd, plan, run } = underLandlock('mkdir claude; ln -s "$PWD/claude" ~/.claude');
  expect(plan().list.filter(([path]) => path.startsWith(cwd))).toEqual([]);
  expect(run('echo {} > claude/settings.json')).toHaveLength(1);
});

test('deleted projects take no place from a trusted one', () => {
  const { userHome, home, run, sh } = underLandlock('mkdir ../z; for n in $(seq 20); do mkdir ../a$n; done');
  for (const name of ['z', ...Array.from({ length: 20 }, (_, at) => `a${at + 1}`)])
    trust(home.root, join(userHome, name));
  sh('rmdir ../a*');
  expect(run('echo {} > ../z/.mcp.json')).toEqual([join(userHome, 'z', '.mcp.json')]);
});
