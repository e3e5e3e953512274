import type { Home } from '../config/home.js';
import { checkpointsFrom, insertCheckpoint } from '../store/checkpoints.js';
import { fromJson } from '../store/json.js';
import type { Tx } from '../store/store.js';
import { keepContents } from './contents.js';
import { keptFolder } from './folders.js';

/** Gives a fork the checkpoints of its turns, so that it can be rewound too, even once its original is deleted. */
export async function copyCheckpoints(
  tx: Tx,
  home: Home,
  { from, to, lastPosition }: { from: string; to: string; lastPosition: number },
): Promise<void> {
  const all = await checkpointsFrom(tx.db, from, 0);
  const kept = all.filter(({ position, endedAt }) => position <= lastPosition && endedAt !== null);
  if (kept.length === 0) return;
  for (const { id: _id, ...checkpoint } of kept) await insertCheckpoint(tx, { ...checkpoint, sessionId: to });
  const changes = kept.flatMap((checkpoint) => fromJson(checkpoint.changes) ?? []);
  await keepContents(keptFolder(home, from), keptFolder(home, to), changes, { isSynced: true });
}
