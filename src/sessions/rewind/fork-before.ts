import { standingBefore } from '../../lifecycle/standing.js';
import { createSession } from '../../lifecycle/submit.js';
import type { Service } from '../../runtime/service.js';
import { findWorktree } from '../../store/agents.js';
import { metadataOf, saveMetadata } from '../../store/metadata.js';
import { updateSession, type Session } from '../../store/sessions.js';
import type { Store, Tx } from '../../store/store.js';
import type { Turn } from '../../store/turns.js';
import { forkHere } from '../fork.js';

/** Makes a session that has all of `turns` before this one. Before the first, that is an empty session in its place. */
export async function forkBefore(
  service: Service,
  tx: Tx,
  { session, turns, turn, name }: { session: Session; turns: Turn[]; turn: Turn; name: string },
): Promise<void> {
  const earlier = turns.filter(({ position }) => position < turn.position);
  if (earlier.some(standingBefore)) {
    const store: Store = { ...service.store, write: (work) => work(tx) };
    await forkHere.run({ ...service, store }, { from: session.id, at: earlier.at(-1)?.id, name });
    return;
  }
  const { workspace, worktreeId, cwd, mode, model } = standingBefore(turn) ?? session;
  await createSession(tx, { id: name, host: session.host, workspace });
  await updateSession(tx, name, {
    cwd,
    mode,
    model,
    worktreeId: (await findWorktree(tx.db, worktreeId ?? ''))?.id,
    submitters: session.submitters,
    metadataId: await saveMetadata(tx, name, (await metadataOf(tx.db, turn)) ?? {}),
  });
}
