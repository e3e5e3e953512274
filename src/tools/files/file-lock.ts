import { stat } from 'node:fs/promises';

const queues = new Map<string, Promise<unknown>>();

/** Runs `work` once all earlier work in this process on the same file, under any of its names, has ended. */
export async function withFileLock<Result>(realPath: string, work: () => Promise<Result>): Promise<Result> {
  return enqueue(realPath, async () => {
    const stats = await stat(realPath).catch(() => undefined);
    return stats && stats.nlink > 1 ? enqueue(`${stats.dev}:${stats.ino}`, work) : work();
  });
}

async function enqueue<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
  const turn = (queues.get(key) ?? Promise.resolve()).then(work, work);
  queues.set(key, turn);
  try {
    return await turn;
  } finally {
    if (queues.get(key) === turn) queues.delete(key);
  }
}
