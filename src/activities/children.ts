import type { Db } from '../store/store.js';
import { taskOfCall } from '../store/tasks.js';
import { unbegunTurnsOf } from '../store/turns.js';
import type { Child } from '../workflows/protocol.js';

/** The workflows that a call has asked for. They come from the store, so a retry gives the same ones. */
export async function childrenOf(db: Db, callKey: string): Promise<Child[]> {
  const turns = (await unbegunTurnsOf(db, callKey)).map(({ id }): Child => ({ workflow: 'turn', id }));
  const task = await taskOfCall(db, callKey);
  return task?.status === 'running' ? [...turns, { workflow: 'task', id: task.id }] : turns;
}
