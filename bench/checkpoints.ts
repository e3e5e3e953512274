// What one look at a working directory costs: `npx tsx bench/checkpoints.ts FOLDER`. It only reads that folder.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compareSnapshots } from '../src/checkpoints/compare.js';
import { Cache } from '../src/checkpoints/folders.js';
import { findIgnored, listFiles } from '../src/checkpoints/listing.js';
import { loadSnapshot, saveSnapshot } from '../src/checkpoints/snapshot-files.js';
import { takeSnapshot } from '../src/checkpoints/snapshot.js';

const root = realpathSync(process.argv[2] ?? '.');
const cache = new Cache(mkdtempSync(join(tmpdir(), 'holdfast-checkpoints-')));
const open = join(cache.snapshots, 'open');

/** Before a call and after it. Without `names`, the call is a command. */
async function bracket(names?: string[]): Promise<void> {
  const look = async (): ReturnType<typeof takeSnapshot> =>
    takeSnapshot(
      root,
      cache,
      names ? { names, ignored: await findIgnored(root, names) } : await listFiles(root),
    );
  await saveSnapshot(open, await look());
  compareSnapshots((await loadSnapshot(open))!, await look(), names);
  rmSync(open);
}

async function measure(what: string, rounds: number, names?: string[]): Promise<void> {
  const [started, cpu] = [performance.now(), process.cpuUsage()];
  for (let round = 0; round < rounds; round += 1) await bracket(names);
  const { user, system } = process.cpuUsage(cpu);
  const [wall, busy] = [performance.now() - started, (user + system) / 1000].map((ms) =>
    Math.round(ms / rounds),
  );
  console.log(`${what}: ${wall} ms, with ${busy} ms of CPU in this process`);
}

try {
  const { names } = await listFiles(root);
  console.log(`${names.length} files`);
  await measure('The first command', 1);
  await measure('A later command', 5);
  await measure('An edit', 10, names.slice(0, 1));
} finally {
  rmSync(cache.folder, { recursive: true, force: true });
}
