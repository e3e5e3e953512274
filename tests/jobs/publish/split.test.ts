import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Change } from '../../../src/jobs/publish/changes.js';
import { byFolder } from '../../../src/jobs/publish/groups.js';
import { narrow, type Finding } from '../../../src/jobs/publish/joining.js';
import { findUnits, split, type Splitting } from '../../../src/jobs/publish/split.js';

/** Each item's files, from item 1. An item with none changed nothing. */
const changesOf = (items: string[][]): Change[] =>
  items.flatMap((files, at) =>
    files.length > 0
      ? { key: String(at + 1), item: at + 1, files, content: '', commit: '', subject: '', merges: [] }
      : [],
  );

function sharesOf(items: string[][], more: Partial<Splitting> & { links?: [number, number][] } = {}) {
  const changes = changesOf(items);
  const units = findUnits(changes, more.links ?? []);
  const groupsOf = (file: string) => file.split('/', 1);
  return split({ changes, units, groupsOf, standing: [], taken: [], ...more });
}

const itemsByPart = (...args: Parameters<typeof sharesOf>) =>
  Object.fromEntries(sharesOf(...args).map(({ name, changes }) => [name, changes.map(({ item }) => item)]));

it('keeps together what shares a path, and what depends on another even through an unchanged item', () => {
  const items = [
    ['a/1', 'a/index'],
    ['b/1', 'a/index'],
    ['c/1'],
    [],
    ['d/1'],
    ['e/x'],
    ['e/x/y'],
    ['f/1'],
    [],
    ['g/1'],
  ];
  const links: [number, number][] = [
    [4, 3],
    [5, 4],
    [8, 9],
    [10, 9],
  ];
  expect(itemsByPart(items, { links, maxFiles: 1 })).toEqual({
    'a-b': [1, 2],
    'c-d': [3, 5],
    e: [6, 7],
    f: [8],
    g: [10],
  });
});

it('gives the same parts in whatever order the items landed', () => {
  const changes = changesOf([['a/1'], ['a/2'], ['b/1']]).reverse();
  const shares = sharesOf([], { changes, units: findUnits(changes, []), maxFiles: 1 });
  expect(shares.map(({ name, changes: [first] }) => `${name} ${first?.item}`)).toEqual([
    'a 1',
    'a-2 2',
    'b 3',
  ]);
});

it('fills parts up to the limit, and never splits an item', () => {
  const items = [['a/1'], ['a/2', 'a/3', 'a/4'], ['a/5'], ['a/6']];
  expect(itemsByPart(items, { maxFiles: 2 })).toEqual({ a: [1, 3], 'a-2': [2], 'a-3': [4] });
});

it('leaves items in their published parts, and moves them to the oldest if a new item joins two', () => {
  const standing = [
    { name: 'first', groups: ['a'], keys: ['1', '2'] },
    { name: 'second', groups: ['b'], keys: ['3'] },
  ];
  const items = [['a/1'], ['z/1'], ['b/1'], ['a/2'], ['c/1']];
  const more = { standing, taken: ['first', 'second', 'c'] };
  expect(itemsByPart(items, more)).toEqual({ first: [1, 2, 4], second: [3], 'c-2': [5] });
  expect(itemsByPart([...items, ['a/1', 'b/1']], more)).toMatchObject({ first: [1, 2, 3, 4, 6], second: [] });
});

it('puts each change in one part with a name fit for a branch, and each file in one part', () => {
  const file = fc
    .tuple(fc.constantFrom('a', 'A', 'a-2', '..', '日本', 'x.lock', '@{'), fc.nat(4))
    .map((it) => it.join('/'));
  fc.assert(
    fc.property(
      fc.array(fc.array(file, { maxLength: 3 })),
      fc.integer({ min: 1, max: 5 }),
      (items, maxFiles) => {
        const shares = sharesOf(items, { maxFiles });
        const files = shares.flatMap(({ changes }) => [
          ...new Set(changes.flatMap((change) => change.files)),
        ]);
        expect(shares.flatMap(({ changes }) => changes)).toHaveLength(changesOf(items).length);
        expect(new Set(files).size).toBe(files.length);
        expect(new Set(shares.map(({ name }) => name)).size).toBe(shares.length);
        for (const { name } of shares) expect(name).toMatch(/^[a-z0-9_-]+$/);
      },
    ),
  );
});

it('splits by folder at the first level that tells the files apart', () => {
  const groups = (...files: string[]) => files.flatMap(byFolder(files));
  expect(groups('package.json', 'packages/a/src/x', 'packages/b/x', 'packages/x')).toEqual([
    'root',
    'packages/a',
    'packages/b',
    'packages',
  ]);
  expect(groups('src/a/x', 'test/a/x')).toEqual(['src', 'test']);
});

it('finds the part that a check needs, wherever it is', () => {
  const others = ['a', 'b', 'c', 'd', 'e'];
  const find = (least: number, joins = 0) => {
    let finding: Finding = { kind: 'goOn', search: { failure: '', others, probe: others.length, bad: -1 } };
    while (finding.kind === 'goOn') finding = narrow(finding.search, finding.search.probe >= least, joins);
    return finding.kind === 'needs' ? finding.names.join() : finding.kind;
  };
  expect([0, 1, 2, 3, 4, 5, 6].map((least) => find(least))).toEqual(['passesAlone', ...others, 'broken']);
  expect(find(4, 3)).toBe('a,b,c,d');
});
