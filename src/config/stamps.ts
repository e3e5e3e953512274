// How a seal tells that a file or folder has changed: cheaply by its times, and then for sure by its content.
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync, type Dirent } from 'node:fs';
import { dirname, join } from 'node:path';
import { LRUCache } from 'lru-cache';

export interface Stamped {
  path: string;
  /** It matters only whether the path still leads to the same file or folder. */
  identityOnly?: boolean;
  /** Holdfast reads nothing else in this folder, so scripts may keep their own files there. */
  only?: 'markdown' | 'skills';
}

/** The inode, the latest change in or below it, and a digest of the content. The inode of a missing path is 0. */
export type Stamp = [inode: number, changedAt: number, digest: string];

/** How many entries of a folder are stamped. Those nearest the top come first. */
const MOST_ENTRIES = { markdown: 2000, skills: 2000, all: 300 };
const MOST_BYTES = 4 * 1024 * 1024;
/** Compiled code, which Python and Holdfast's own programs save whenever they run. See processes/code-cache.ts. */
const COMPILED = /^__pycache__$|^(holdfast|temporal)\.bundle\.js\..+\.cache(\.\d+\.draft)?$/;

const digests = new LRUCache<string, string>({ max: 2000 });

export function stampOf({ path, identityOnly, only }: Stamped): Stamp {
  const inode = unlessClosed(() => statSync(path, { throwIfNoEntry: false }))?.ino ?? 0;
  if (identityOnly) return [inode, 0, String(inode)];
  // A link could lead to the same content in a place that an agent may edit.
  const links = isLink(dirname(path)) ? [dirname(path)] : [];
  const files: string[] = [];
  const queue = [{ entry: path, depth: 0 }];
  let changedAt = 0;
  for (const { entry, depth } of queue) {
    let stats = unlessClosed(() => lstatSync(entry, { throwIfNoEntry: false }));
    if (stats?.isSymbolicLink()) {
      links.push(entry);
      stats = unlessClosed(() => statSync(entry, { throwIfNoEntry: false }));
    }
    if (!stats) continue;
    changedAt = Math.max(changedAt, stats.ctimeMs);
    if (!stats.isDirectory()) {
      files.push(entry);
      continue;
    }
    const below = (unlessClosed(() => readdirSync(entry, { withFileTypes: true })) ?? [])
      .filter((one) => matters(one, depth + 1, only))
      .slice(0, MOST_ENTRIES[only ?? 'all'] - queue.length);
    queue.push(...below.map(({ name }) => ({ entry: join(entry, name), depth: depth + 1 })));
  }
  for (const link of links)
    changedAt = Math.max(changedAt, unlessClosed(() => lstatSync(link))?.ctimeMs ?? 0);
  if (files.length + links.length === 0) return [inode, changedAt, ''];
  const key = JSON.stringify([path, only, inode, changedAt, files.length, links.length]);
  const digest = digests.get(key) ?? digestOf(files, links);
  digests.set(key, digest);
  return [inode, changedAt, digest];
}

function matters(entry: Dirent, depth: number, only: Stamped['only']): boolean {
  if (only === 'skills')
    return depth === 1 ? !entry.isFile() : depth === 2 && /^skill\.md$/i.test(entry.name);
  if (only === 'markdown') return !entry.isFile() || /\.md$/i.test(entry.name);
  return !COMPILED.test(entry.name);
}

function digestOf(files: readonly string[], links: readonly string[]): string {
  const hash = createHash('sha256');
  for (const link of links) hash.update(JSON.stringify([link, unlessClosed(() => readlinkSync(link))]));
  for (const file of files) {
    const stats = unlessClosed(() => statSync(file));
    const content =
      stats?.isFile() && stats.size <= MOST_BYTES ? unlessClosed(() => readFileSync(file)) : undefined;
    // A second hard link is another way to edit it.
    hash
      .update(JSON.stringify([file, stats?.nlink, content?.length ?? stats?.ctimeMs]))
      .update(content ?? '');
  }
  return hash.digest('base64url');
}

function isLink(path: string): boolean {
  return unlessClosed(() => lstatSync(path, { throwIfNoEntry: false }))?.isSymbolicLink() ?? false;
}

/** A path that cannot be read counts as absent, since no settings can be loaded from it either. */
function unlessClosed<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (/^(ENOENT|ENOTDIR|EACCES|ELOOP|EINVAL|EISDIR|ENAMETOOLONG)$/.test(code)) return undefined;
    throw error;
  }
}
