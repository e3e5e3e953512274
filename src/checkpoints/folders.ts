// Checkpoints live in Holdfast's home, which the guard hides from commands. Nothing is written to the repository.
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { withLock } from '../processes/lock.js';
import { shortDigest } from '../text/ids.js';

/** Holds a folder for each session. */
export function keptFolders(home: Home): string {
  return join(home.root, 'checkpoints');
}

/** Both sides of each change that a session made. */
export function keptFolder(home: Home, sessionId: string): string {
  return join(keptFolders(home), shortDigest(sessionId));
}

/** Holds a folder for each working directory. */
export function cacheFolders(home: Home): string {
  return join(home.root, 'checkpoint-cache');
}

/** A copy of a working directory, made before anyone knows what will change. All sessions there share it. */
export class Cache {
  readonly contents: string;
  readonly snapshots: string;
  /** The latest whole snapshot, which spares the next one reading files that have not changed. */
  readonly latest: string;

  constructor(readonly folder: string) {
    this.contents = join(folder, 'contents');
    this.snapshots = join(folder, 'snapshots');
    this.latest = join(folder, 'latest');
  }

  static of(home: Home, root: string): Cache {
    return new Cache(join(cacheFolders(home), shortDigest(root)));
  }

  /** Held to take a checkpoint, to rewind and to clean up. */
  locked<Result>(work: () => Promise<Result>): Promise<Result> {
    return withLock(join(this.folder, 'lock'), work);
  }
}
