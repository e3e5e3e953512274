import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compareSnapshots, doubtAbout } from '../../src/checkpoints/compare.js';
import { Cache, keptFolder } from '../../src/checkpoints/folders.js';
import type { TurnRequest } from '../../src/client/index.js';
import { commitAll, git } from '../git/repository.js';
import { bash, edit, read, runningService, untilFile, write } from '../support/running-service.js';

const world = runningService();
type Call = { name: string; input: object };

/** A model that makes these calls one at a time. A function among them runs while the model thinks. */
function modelOf(steps: (Call | (() => void))[]) {
  const left = [...steps];
  return world.model(() => {
    while (typeof left[0] === 'function') (left.shift() as () => void)();
    const call = left.shift() as Call | undefined;
    return call ? { calls: [call] } : { text: 'Done.' };
  });
}

let count = 0;
function project(files: Record<string, string | Uint8Array>, { isGit = true } = {}) {
  const cwd = world.service.project(files);
  if (isGit) commitAll(cwd);
  const session = `rewound-${(count += 1)}`;
  const request = (steps: Parameters<typeof modelOf>[0], more?: Partial<TurnRequest>): TurnRequest => ({
    session,
    cwd,
    prompt: 'Work.',
    mode: 'bypassPermissions',
    model: modelOf(steps),
    ...more,
  });
  return {
    cwd,
    session,
    request,
    async turn(...args: Parameters<typeof request>) {
      const ended = await world.turn(request(...args));
      expect(ended.status).toBe('completed');
      return ended;
    },
    put: (name: string, text: string) => fs.writeFileSync(join(cwd, name), text),
    get: (name: string) => (fs.existsSync(join(cwd, name)) ? fs.readFileSync(join(cwd, name), 'utf8') : null),
    rewind: (turn: number, more = {}) =>
      world.client.rewinds.rewind(session, { turn: String(turn), ...more }),
  };
}

/** Every name below a folder, with its mode and its bytes or target. */
function picture(folder: string, inner = ''): Record<string, string> {
  const at = (name: string) => Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, 'latin1')]);
  const names = fs.readdirSync(at(inner), 'latin1').map((name) => inner + name);
  return Object.assign(
    {},
    ...names.map((name) => {
      const stats = fs.lstatSync(at(name));
      if (stats.isDirectory()) return { [name]: 'folder', ...picture(folder, `${name}/`) };
      const bytes = stats.isSymbolicLink() ? fs.readlinkSync(at(name), 'buffer') : fs.readFileSync(at(name));
      return { [name]: `${stats.mode.toString(8)} ${createHash('sha1').update(bytes).digest('hex')}` };
    }),
  );
}

const conflict = (text: RegExp) => ({ status: 409, message: expect.stringMatching(text) });

test('a rewind brings back bytes, modes, links and names exactly, leaves .git alone, and can be undone', async () => {
  const it = project({ 'a.txt': 'one\n', 'dir/b.txt': 'b\n', plain: 'p\n', 'crlf.txt': 'x\r\ny\r\n' });
  const { cwd, session } = it;
  it.put('a.txt', 'stashed\n');
  git(cwd, 'stash');
  it.put('a.txt', 'staged\n');
  git(cwd, 'add', 'a.txt');
  it.put('a.txt', 'uncommitted\n');
  it.put('.gitattributes', '* text=auto filter=trap\n');
  for (const kind of ['clean', 'smudge']) git(cwd, 'config', `filter.trap.${kind}`, `touch ${cwd}/ran; cat`);
  git(cwd, 'config', 'core.fsmonitor', `touch ${cwd}/ran`);
  fs.writeFileSync(join(cwd, 'private'), Buffer.from([0, 255, 1]), { mode: 0o600 });
  fs.writeFileSync(Buffer.from(`${cwd}/odd \xff\n"*`, 'latin1'), 'odd');
  fs.symlinkSync('a.txt', join(cwd, 'link'));
  const outside = world.service.project({ 'b.txt': 'not ours\n' });

  await it.turn([read('a.txt'), bash('ls')], { prompt: 'Look.' });
  const before = picture(cwd);
  const { turn } = await it.turn(
    [
      edit('a.txt', 'uncommitted', 'edited'),
      write('new/deep/:c.txt', 'c\n'),
      bash(
        `rm -r private odd* link dir plain; ln -s ${outside} dir; mkdir plain; echo in > plain/in; echo text > link`,
      ),
      bash('chmod 755 a.txt; echo x > crlf.txt'),
    ],
    { prompt: 'Change.' },
  );
  const after = picture(cwd);
  expect((await world.client.rewinds.points(session)).points).toMatchObject([
    { number: 1, prompt: 'Look.', checkpoint: 'none' },
    { number: 2, turn, checkpoint: 'taken' },
  ]);

  const preview = await it.rewind(2, { dryRun: true });
  expect(preview).toMatchObject({ fileCount: 10, conflictCount: 0, prompt: 'Change.' });
  expect(preview.session).toBeUndefined();
  expect(picture(cwd)).toEqual(after);

  const done = await world.service.cli(['rewind', turn, '--as', 'second-try']);
  expect(done.stdout).toMatch(/restored +a\.txt[^]*deleted +new\/deep\/:c\.txt[^]*recreated odd .\\n"\*/);
  expect(picture(cwd)).toEqual(before);
  expect(it.get('ran')).toBeNull();
  expect(fs.readdirSync(outside)).toEqual(['b.txt']);
  const { entries } = await world.client.sessions.transcript('second-try');
  expect(entries.filter(({ author }) => author === 'person').map(({ text }) => text)).toEqual(['Look.']);

  const id = /--undo (\S+)/.exec(done.stderr)![1]!;
  expect((await world.client.rewinds.points('second-try')).undoable).toBe(id);
  expect(await world.client.rewinds.undo(id)).toMatchObject({ session, fileCount: 10 });
  expect(picture(cwd)).toEqual(after);
  expect(fs.readFileSync(join(outside, 'b.txt'), 'utf8')).toBe('not ours\n');
  await expect(world.client.rewinds.undo(id)).rejects.toMatchObject(conflict(/undone already/));
});

test("someone else's work, from during, between or after the turns, is overwritten only on request", async () => {
  const it = project({ during: '0', between: '0', since: '0', ours: '0', theirs: '0' });
  await it.turn([
    bash('for f in during between since ours; do echo 1 > $f; done'),
    () => ['during', 'theirs'].forEach((name) => it.put(name, 'mine')),
    bash('echo 2 >> during'),
  ]);
  it.put('between', 'mine');
  await it.turn([bash('echo 2 >> between')]);
  it.put('since', 'mine');
  const before = picture(it.cwd);

  await expect(it.rewind(1, { name: 'refused' })).rejects.toMatchObject(
    conflict(/3 files.*between.*during.*since/),
  );
  expect(picture(it.cwd)).toEqual(before);
  await expect(world.client.sessions.get('refused')).rejects.toMatchObject({ status: 404 });

  const kept = await it.rewind(1, { onConflict: 'keep' });
  expect(kept.files).toEqual([{ path: 'ours', action: 'restore' }]);
  expect(kept.notUndone).toContain('Files in conflict: between, during, since.');
  const { id } = await it.rewind(1, { onConflict: 'overwrite' });
  expect(['during', 'between', 'since', 'ours', 'theirs'].map(it.get)).toEqual(['0', '0', '0', '0', 'mine']);

  it.put('during', 'newer');
  await expect(world.client.rewinds.undo(id!)).rejects.toMatchObject(conflict(/1 file.*during/));
  await world.client.rewinds.undo(id!, { onConflict: 'keep' });
  expect(['during', 'between', 'since'].map(it.get)).toEqual(['newer', 'mine2\n', 'mine']);
});

test('what cannot be undone is said, and a file that git only stopped ignoring is not deleted', async () => {
  const it = project({ '.gitignore': '.env\n*.log\n', '.env': 'KEY=1', 'logs/a.log': '', a: '0', big: '0' });
  fs.renameSync(commitAll(world.service.project({ n: '0' })), join(it.cwd, 'sub'));
  const outside = join(world.service.project(), 'out');
  const head = git(it.cwd, 'rev-parse', 'HEAD');
  await it.turn([
    write('b.log', 'log'),
    write(outside, 'out'),
    bash(
      `echo '*.log' > .gitignore; echo a >> .gitignore; echo 1 | tee a logs/new sub/n; truncate -s 21M big`,
    ),
    bash('git -c user.name=a -c user.email=a@example.com commit -qm More .gitignore'),
  ]);
  const { files, notUndone } = await it.rewind(1);
  expect(files.map(({ path }) => path)).toEqual(['.gitignore', 'a', 'logs/new']);
  expect(['.env', 'b.log', 'a'].map(it.get)).toEqual(['KEY=1', 'log', '0']);
  for (const said of [/ignores: b\.log/, /20 MB: big\./, /repositories: sub\//, outside, head.slice(0, 12)])
    expect(notUndone.join('\n')).toMatch(said);
});

test('a file that a command moved in is not deleted as new, unlike one that it copied or renamed', async () => {
  const outside = world.service.project({ 'report.txt': 'only copy', 'other.txt': 'copied' });
  const it = project({ '.gitignore': '*.local\n', 'notes.local': 'mine', a: '0' });
  const lastBorn = Date.now();
  await expect.poll(() => Date.now() - lastBorn).toBeGreaterThan(100);
  await it.turn([
    bash(
      `mv ${outside}/report.txt .; cp -p ${outside}/other.txt .; mv notes.local notes; mv a b; echo 1 >> b`,
    ),
  ]);
  await expect(it.rewind(1)).rejects.toMatchObject(conflict(/2 files.*notes .*only copy.*report\.txt/));
  await it.rewind(1, { onConflict: 'keep' });
  expect(['report.txt', 'notes', 'a'].map(it.get)).toEqual(['only copy', 'mine', '0']);
  expect(['other.txt', 'b'].map(it.get)).toEqual([null, null]);
});

test('a file that is found under its old name and under that name in another case is not new', () => {
  const snapshot = (inodes: Record<string, number>) => ({
    files: new Map(
      Object.entries(inodes).map(([name, ino]) => [name, { hash: 'h', mode: 1, stamp: `${ino} 1` }]),
    ),
    skipped: new Map(),
  });
  const [before, after] = [snapshot({ a: 1, b: 2 }), snapshot({ a: 1, A: 1, b: 2, B: 3 })];
  expect(compareSnapshots(before, after, undefined)).toMatchObject({
    changes: [{ name: 'B' }],
    omissions: [{ kind: 'case', name: 'A' }],
  });
});

test("a message starts the fork of a first turn as that turn began, and stands for its own turn's prompt", async () => {
  const it = project({ a: '0' });
  const model = modelOf([]);
  await it.turn([], { model, system: 'Be brief.' });
  const latest = async () => (await world.client.sessions.latest(it.cwd))?.id;
  const { id, session: sent = '' } = await it.rewind(1);
  expect(await latest()).toBe(sent);
  await world.client.rewinds.undo(id!);
  expect(await latest()).toBe(it.session);
  const prompted = (await it.rewind(1)).session!;
  const { delivery, turn } = await world.client.sessions.send(sent, 'Once more.');
  expect(delivery).toBe('started');
  await world.client.turns.wait(turn!);
  await world.turn({ session: prompted, prompt: 'Anew.' });
  const systems = world.requestsTo(model).map(({ system }) => system.includes('Be brief.'));
  expect(systems).toEqual([true, true, true]);
  expect((await world.client.rewinds.points(sent)).points).toMatchObject([{ prompt: 'Once more.' }]);
  expect(await world.client.rewinds.rewind(sent, { turn: '1' })).toMatchObject({ prompt: 'Once more.' });

  await world.client.sessions.delete(prompted);
  await world.turn({ session: prompted, cwd: it.cwd, calls: [read('a')] });
  expect(await world.client.sessions.send(prompted, 'Hello.')).toMatchObject({ delivery: 'waiting' });
});

test('a linked worktree is rewound from one of its folders, and the main one is left', async () => {
  const main = project({ a: '0', 'inner/b': '0' });
  const linked = `${main.cwd}-linked`;
  git(main.cwd, 'worktree', 'add', '-q', linked);
  await main.turn([bash('echo 1 | tee ../a b'), () => main.put('a', 'mine')], { cwd: join(linked, 'inner') });
  expect(await main.rewind(1)).toMatchObject({ root: linked, files: [{ path: 'a' }, { path: 'inner/b' }] });
  expect([git(linked, 'status', '--porcelain'), main.get('a')]).toEqual(['', 'mine']);
});

test('files come back even after a command has removed them along with .git', async () => {
  const it = project({ a: '0', 'b/c': '0' });
  await it.turn([bash('mv .git ../moved-git; rm -r a b')]);
  expect((await it.rewind(1)).notUndone[0]).toMatch(/^New files.*\.git/);
  expect(['a', 'b/c'].map(it.get)).toEqual(['0', '0']);
});

test("sub-agents' and hooks' changes are the turn's, and a fork can be rewound further without its original", async () => {
  const hook = (command: string) => [{ hooks: [{ type: 'command', command }] }];
  const hooks = { PostToolUse: hook('echo formatted >> a'), Stop: hook('echo stopped >> a') };
  const it = project({ a: '0', 'hooks.json': JSON.stringify({ hooks }) });
  const agent = { name: 'Agent', input: { description: 'd', prompt: 'p', run_in_background: false } };
  const steps = [[agent], [write('by-agent', '1')], undefined, undefined];
  const model = world.model(() => {
    const calls = steps.shift();
    return calls ? { calls } : { text: 'Done.' };
  });
  await it.turn([], { model });
  await it.turn([write('second', '2')], { settingsFile: join(it.cwd, 'hooks.json') });
  expect(it.get('a')).toBe('0formatted\nstopped\n');

  const { session: fork } = await it.rewind(2);
  expect(['a', 'second', 'by-agent'].map(it.get)).toEqual(['0', null, '1']);
  expect(await it.rewind(1, { dryRun: true })).toMatchObject({ fileCount: 1, conflictCount: 0 });
  await world.client.sessions.delete(it.session);
  expect(fs.existsSync(keptFolder(world.service.home, it.session))).toBe(false);
  expect(fs.existsSync(Cache.of(world.service.home, it.cwd).contents)).toBe(false);

  const { session: empty } = await world.client.rewinds.rewind(fork!, { turn: '1' });
  expect(it.get('by-agent')).toBeNull();
  const next = modelOf([bash('echo again > a')]);
  await world.turn({ session: empty, prompt: 'Anew.', model: next });
  expect(JSON.stringify(world.requestsTo(next)[0]?.body.messages)).not.toContain('Work.');
  expect(it.get('a')).toBe('again\n');
});

test('a running task blocks a rewind, and what changed while only it ran is a conflict', async () => {
  const it = project({ '.gitignore': 'go\n', a: '0' });
  await it.turn([
    bash(`${untilFile('go')}; echo task > a; ${untilFile('never')}`, { run_in_background: true }),
  ]);
  await expect(it.rewind(1)).rejects.toMatchObject(conflict(/holdfast tasks stop/));
  it.put('go', '');
  await expect.poll(() => it.get('a')).toBe('task\n');
  const [task] = await world.client.tasks.list({ session: it.session });
  await world.client.tasks.stop(task!.id);
  await expect(it.rewind(1)).rejects.toMatchObject(conflict(/a \(.*background task/));
  await it.rewind(1, { onConflict: 'overwrite' });
  expect(it.get('a')).toBe('0');
});

test('the diff of a session is paged, and shows no secret', async () => {
  const it = project({ a: 'one\ntwo\n', gone: 'x\n', 'vault/k': 'old\n', same: '0' });
  const env = { PATH: process.env.PATH!, API_TOKEN: 'tok-4f9a8b7c6d5e' };
  const command = `echo 1 > same; rm gone; printf '\\0' > bin; echo $API_TOKEN > c; echo hush | tee .env v*/k > /dev/null`;
  it.put('run.sh', command);
  await it.turn([read('a'), edit('a', 'two', '2'), bash('sh run.sh')], { env, deny: ['Read(vault/**)'] });
  it.put('c', `mine\n${it.get('c')}`);
  await it.turn([bash('printf 0 > same; echo more >> c')], { env });

  const first = await world.client.rewinds.changes(it.session, { limit: 4 });
  const rest = await world.client.rewinds.changes(it.session, { after: first.next });
  expect([first.total, rest.next]).toEqual([6, undefined]);
  expect([...first.files, ...rest.files]).toMatchObject([
    { path: '.env', omitted: 'secret' },
    { diff: 'diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n', added: 1, removed: 1 },
    { path: 'bin', omitted: 'binary' },
    { path: 'c', status: 'added', shared: true, diff: expect.stringContaining('+****') },
    { path: 'gone', status: 'deleted', removed: 1 },
    { path: 'vault/k', omitted: 'secret' },
  ]);
  const { stdout } = await world.service.cli(['diff', it.session]);
  expect(stdout).toContain('-two\n+2\n');
  expect(stdout).not.toMatch(/hush|tok-/);
});

test('a turn goes on without a checkpoint, and a rewind says so', async () => {
  const broken = project({ a: '0' });
  broken.put('.git/index', 'damaged');
  const { turn } = await broken.turn([bash('echo 1 > a'), bash('echo 2 > a')]);
  const notices = (await world.events(broken.session)).filter(({ type }) => type === 'notice');
  expect(notices).toMatchObject([{ turn, text: expect.stringMatching(/No checkpoint was taken.*index/) }]);
  expect((await broken.rewind(1)).notUndone).toEqual([
    expect.stringMatching(/turn 1, whose checkpoint failed/),
  ]);

  const plain = project({ a: '0' }, { isGit: false });
  await plain.turn([bash('echo 1 > a')]);
  expect((await plain.rewind(1)).notUndone).toEqual([expect.stringContaining('not in a git repository')]);

  const off = project({ 'off.json': '{"checkpoints":false}' });
  await off.turn([bash('echo 1 > a')], { settingsFile: join(off.cwd, 'off.json') });
  await world.turn({ session: off.session, calls: [write('b', '1')] });
  expect((await off.rewind(1)).notUndone).toEqual([expect.stringMatching(/no checkpoint.*: 1, 2\./)]);
  await expect(off.rewind(2)).rejects.toMatchObject({ status: 400 });
  await expect(off.rewind(3)).rejects.toMatchObject({ message: expect.stringContaining('has no turn 3') });
});

describe('through a crash', () => {
  test('a checkpoint outlasts the worker, and a rewind that was cut off is finished once', async () => {
    const it = project({
      '.gitignore': 'go\n',
      ...Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`f${n}`, `${n}`])),
    });
    const before = picture(it.cwd);
    const { turn } = await world.submit(it.request([bash(`rm f*; ${untilFile('go')}; rm go; touch late`)]));
    await expect.poll(() => it.get('f99')).toBeNull();
    await expect(it.rewind(1)).rejects.toMatchObject(conflict(/at work/));
    await world.service.crash('worker');
    it.put('go', '');
    await world.client.turns.wait(turn);

    // The first thing that the rewind does to the folder ends the process that is doing it.
    const watcher = fs.watch(it.cwd);
    const crashed = new Promise((resolve) =>
      watcher.once('change', () => resolve(world.service.crash('api'))),
    );
    const { url, token } = await world.service.endpoint();
    const headers = { authorization: `Bearer ${token}`, 'idempotency-key': 'once' };
    const send = (to: string) =>
      fetch(`${to}/v1/sessions/${it.session}/rewind`, { method: 'POST', headers, body: '{"turn":"1"}' });
    await Promise.allSettled([send(url), crashed]);
    watcher.close();
    await world.revive();
    await expect
      .poll(() => fs.readdirSync(it.cwd).sort())
      .toEqual(
        Object.keys(before)
          .filter((name) => !name.includes('/'))
          .sort(),
      );
    expect(picture(it.cwd)).toEqual(before);
    const again = await (await send((await world.service.endpoint()).url)).json();
    expect(again).toMatchObject({
      fileCount: 151,
      id: (await world.client.rewinds.points(it.session)).undoable,
    });
  });
});

test('the clean-up removes old checkpoints, and a rewind then refuses', async () => {
  const it = project({ a: '0' });
  await it.turn([bash('echo 1 > a')]);
  await world.client.sessions.gc();
  expect(await it.rewind(1, { dryRun: true })).toMatchObject({ fileCount: 1 });
  await world.client.sessions.gc({ olderThanMs: 0 });
  expect((await world.client.rewinds.points(it.session)).points).toMatchObject([{ checkpoint: 'expired' }]);
  await expect(it.rewind(1)).rejects.toMatchObject(conflict(/clean-up has removed/));
  expect(fs.existsSync(keptFolder(world.service.home, it.session))).toBe(false);
  expect(fs.existsSync(Cache.of(world.service.home, it.cwd).contents)).toBe(false);
});

test('a change is in doubt if another session could have made it, or the call took long', () => {
  const command = { kind: 'call', key: 'a' } as const;
  const editing = (name: string) => ({ ...command, names: [name] });
  expect(doubtAbout('f', [command], [editing('g')], 1)).toBeUndefined();
  expect(doubtAbout('f', [command], [editing('f')], 1)).toBe('session');
  expect(doubtAbout('f', [command], [command], 1)).toBe('session');
  expect(doubtAbout('f', [editing('f')], [command], 1)).toBeUndefined();
  expect(doubtAbout('f', [editing('g'), { kind: 'task', key: 'b' }], [], 1)).toBe('task');
  expect(doubtAbout('f', [command], [], 11 * 60_000)).toBe('long');
});
