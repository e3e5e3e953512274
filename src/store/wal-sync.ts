import { open, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';

/**
 * Makes SQLite's commits durable, off the event loop and outside its lock. All commits that are made while one
 * sync runs share the next, so a busy service syncs far less often than it commits.
 */
export class WalSync {
  #file: FileHandle | undefined;
  #running: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;

  /** The log stays in place for as long as a connection is open. SQLite holds no lock on it that closing could drop. */
  constructor(private readonly path: string) {}

  /** Resolves once everything that is committed now is on the disk. */
  sync(): Promise<void> {
    const start = (): Promise<void> => {
      this.#next = undefined;
      return (this.#running = this.#syncNow());
    };
    return (this.#next ??= this.#running.then(start, start));
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#next ?? this.#running]);
    await this.#file?.close();
  }

  async #syncNow(): Promise<void> {
    if (!this.#file) {
      this.#file = await open(this.path, 'r');
      // A log that was just created is only as durable as its name.
      const folder = await open(dirname(this.path), 'r');
      await folder.sync().finally(() => folder.close());
    }
    await this.#file.datasync();
  }
}
