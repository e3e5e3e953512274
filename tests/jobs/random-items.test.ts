// Items that define, use, rename and delete each other's names, run while workers are killed. Each commit of the
// branch is then checked from outside, by code that shares nothing with the job's `verify`.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { runningService } from '../support/running-service.js';
import { repository } from './repository.js';

const world = runningService();
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const SEED = Number(process.env.TEST_SEED ?? 16);

const name = fc.constantFrom(...NAMES);
const change = fc.oneof(
  { weight: 3, arbitrary: name.map((it) => `echo ${it} > "uses/$ITEM"`) },
  { weight: 2, arbitrary: name.map((it) => `rm -f names/${it}`) },
  fc.tuple(name, name).map(([from, to]) => `[ ! -e names/${from} ] || mv names/${from} names/${to}2`),
  name.map((it) => `echo "$ITEM" > names/${it}`),
  fc.constant('ls names | sed -n 1p > "uses/$ITEM"'),
  fc.constant('echo "$ITEM" >> shared'),
  fc.constant('echo missing > "uses/$ITEM"'),
);
const plan = fc.record({
  items: fc.array(fc.record({ change, checkMs: fc.constantFrom(0, 0, 100, 400) }), {
    minLength: 18,
    maxLength: 18,
  }),
  concurrency: fc.integer({ min: 3, max: 8 }),
  killAt: fc.uniqueArray(fc.integer({ min: 1, max: 14 }), { minLength: 2, maxLength: 2 }),
});

it.each(fc.sample(plan, { seed: SEED, numRuns: Number(process.env.TEST_RUNS ?? 2) }))(
  'every commit of random job %# was verified as it is, and is sound',
  { timeout: 240_000 },
  async ({ items, concurrency, killAt }) => {
    const files = Object.fromEntries(NAMES.map((it) => [`names/${it}`, `${it}\n`]));
    const { git, start, landed } = repository(world, {
      ...files,
      'names/z': '',
      'uses/first': 'z\n',
      shared: '',
    });
    const outside = world.service.project();
    const keys = items.map((_, index) => `i${index}`);
    for (const [index, item] of items.entries()) {
      writeFileSync(join(outside, `i${index}.sh`), item.change);
      writeFileSync(join(outside, `i${index}.wait`), String(item.checkMs / 1000));
    }
    const verify = `sleep $(cat ${outside}/$ITEM.wait)
      for used in $(cat uses/*); do [ -e names/$used ] || exit 1; done
      git diff --quiet; [ -z "$(git ls-files --others)" ]
      echo "$ITEM $(git write-tree)" >> ${outside}/passed`;
    const id = await start({ task: { run: `. ${outside}/$ITEM.sh` }, verify, concurrency }, keys);

    const finished = async () => {
      const { total, pending, running } = (await world.client.jobs.get(id)).counts;
      return total - pending - running;
    };
    for (const count of killAt.toSorted((a, b) => a - b)) {
      await expect.poll(finished, { timeout: 100_000 }).toBeGreaterThanOrEqual(count);
      await world.service.kill('worker');
      await world.revive();
    }
    await world.client.jobs.wait(id);

    const passed = readFileSync(join(outside, 'passed'), 'utf8').split('\n');
    const commits = git('log', '--format=%H %s %T', 'main..out').split('\n');
    expect(commits.length).toBeGreaterThan(3);
    for (const line of commits) {
      const [commit = '', key, tree] = line.split(' ');
      expect(passed).toContain(`${key} ${tree}`);
      const paths = git('ls-tree', '-r', '--name-only', commit).split('\n');
      for (const path of paths.filter((it) => it.startsWith('uses/')))
        expect(paths, `${path} at ${key}`).toContain(`names/${git('show', `${commit}:${path}`)}`);
    }
    const ended = await world.client.jobs.items(id);
    expect(landed()).toEqual(ended.flatMap(({ key, commit }) => (commit ? key : [])).sort());
    // One that was redone after a conflict, and then failed its check, keeps the conflict as its cause.
    const failures = ended.flatMap(({ failure }) => failure ?? []);
    expect(
      failures.filter(({ cause, detail }) => cause !== 'verify' && !detail.includes('failed in verify')),
    ).toEqual([]);
    // An item that touches nothing that a check reads has no reason to fail.
    const harmless = keys.filter((_, index) => items[index]?.change.endsWith('>> shared'));
    expect(git('show', 'out:shared').split('\n').filter(Boolean).sort()).toEqual(harmless.sort());
  },
);
