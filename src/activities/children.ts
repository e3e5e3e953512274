import type { Db } from '../store/store.js';
import { unbegunTurnsOf } from '../store/turns.js';
import type { Child } from '../workflows/protocol.js';

/** The workflows that a call has asked for. They come from the store, so a retry gives the same ones. */
export async function childrenOf(db: Db, callKey: string): Promise<Child[]> {
  return (await unbegunTurnsOf(db, callKey)).map((id) => ({ workflow: 'turn', id }));
}
