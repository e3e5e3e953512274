import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { builtFile } from '../../src/config/installation.js';
import { scratch } from '../support/scratch.js';

const PROGRAM = `
  import { compileCached } from ${JSON.stringify(builtFile('src/processes/code-cache.js'))};
  const script = compileCached(process.argv[1], process.argv[2]);
  console.log(script.runInThisContext()(), script.cachedDataRejected === false ? 'cached' : 'compiled');`;

test('a cache is used only while it is whole, and made from this very text', () => {
  const folder = scratch({ 'bundle.js': '(() => "old")' });
  const file = join(folder, 'bundle.js');
  const run = (name = 'test') =>
    execFileSync(process.execPath, ['--input-type=module', '-e', PROGRAM, file, name], { encoding: 'utf8' });
  expect([run(), run()]).toEqual(['old compiled\n', 'old cached\n']);

  // Of the same length, which is all that V8 compares.
  writeFileSync(file, '(() => "new")');
  expect(run()).toBe('new compiled\n');

  const cache = join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.cache'))!,
  );
  writeFileSync(cache, readFileSync(cache).fill(0xff, 80));
  expect([run(), run()]).toEqual(['new compiled\n', 'new cached\n']);

  expect(run('cannot/be/written')).toBe('new compiled\n');
});
