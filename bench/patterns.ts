// How long it takes to read a job's changes from git and to group them. It needs no service.
// Usage: npx tsx bench/patterns.ts [ITEMS]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readChange } from '../src/jobs/patterns/edits.js';
import { groupChanges, type ChangedItem } from '../src/jobs/patterns/group.js';
import { diffsOf } from '../src/jobs/patterns/host-diffs.js';

const count = Number(process.argv[2] ?? 10_000);
const root = mkdtempSync(join(tmpdir(), 'holdfast-bench-'));
const env = { PATH: process.env.PATH, HOME: root };

const keyOf = (n: number): string => `packages/p${n % 100}/src/module-${n}.js`;
const before = (n: number): string =>
  `const dep${n} = require("./d${n}");\n\n${`assert.equal(a, ${n});\n\n`.repeat(1 + (n % 9))}`;

function after(n: number): string {
  const text = before(n)
    .replaceAll('.equal', '.strictEqual')
    .replace(/const (\w+) = require\((.*)\)/, 'import $1 from $2');
  return n % 7 === 0 ? `${text}Widget${n}.displayName = "Widget ${n}";\n` : text;
}

/** A commit with every file, and then one for each file's change. */
function commitAll(): string[] {
  const git = (args: string[], input?: string): string =>
    execFileSync('git', args, { cwd: root, env, input, encoding: 'utf8', maxBuffer: Infinity });
  const commit = 'commit refs/heads/bench\ncommitter Bench <bench@example.test> 1 +0000\ndata 0\n';
  const file = (n: number, text: string): string =>
    `M 100644 inline ${keyOf(n)}\ndata ${text.length}\n${text}\n`;
  const numbers = Array.from({ length: count }, (_, n) => n);
  const stream = [
    commit,
    ...numbers.map((n) => file(n, before(n))),
    ...numbers.map((n) => commit + file(n, after(n))),
  ];
  git(['init', '--quiet']);
  git(['fast-import', '--quiet'], stream.join(''));
  return git(['rev-list', '--reverse', 'bench']).trim().split('\n').slice(1);
}

try {
  const commits = commitAll();
  const start = performance.now();
  const items: ChangedItem[] = [];
  while (items.length < count) {
    for (const [digest, diff] of await diffsOf(
      { root, env },
      commits.slice(items.length, items.length + 500),
    )) {
      const key = keyOf(items.length);
      items.push({ position: items.length + 1, key, digest, change: readChange(diff, key) });
    }
  }
  const read = performance.now();
  const { patterns, outliers } = await groupChanges(items);
  const [readMs, groupMs] = [read - start, performance.now() - read].map(Math.round);
  console.log({ items: count, readMs, groupMs, patterns: patterns.length, outliers: outliers.length });
} finally {
  rmSync(root, { recursive: true });
}
