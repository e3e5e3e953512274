// Finds what changed on disk between two calls. A watcher would be cheaper, but reports late and loses events.
import { stat } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import type { ToolContext } from '../../context.js';
import { ripgrep } from '../../files/ripgrep.js';

/** For each file, something that changes with its content. */
export type Stamps = Map<string, string>;

const MAX_FILES = 100_000;
const [CREATED, CHANGED, DELETED] = [1, 2, 3];

/** Of the files that git does not ignore. */
export async function stampFiles(
  root: string,
  context: Pick<ToolContext, 'signal' | 'userHome'>,
): Promise<Stamps> {
  const stamps: Stamps = new Map();
  const flags = ['--files', '--sort=path', '--no-require-git', '--glob=!node_modules'];
  for await (const batch of ripgrep({ flags, root, separator: '\0' }, context)) {
    await Promise.all(
      batch.map(String).map(async (path) => {
        const stats = await stat(path).catch(() => undefined);
        if (stats) stamps.set(path, `${stats.ino} ${stats.size} ${stats.ctimeMs}`);
      }),
    );
    if (stamps.size >= MAX_FILES) break;
  }
  return stamps;
}

/** As the protocol's file events. */
export function changesBetween(before: Stamps, after: Stamps): { uri: string; type: number }[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => ({
      uri: pathToFileURL(path).href,
      type: !after.has(path) ? DELETED : before.has(path) ? CHANGED : CREATED,
    }));
}
