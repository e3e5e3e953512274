// Who has given a session work, and so may not approve it under a policy. Its root keeps the names.
import { fromJson, toJson } from './json.js';
import { getSession, updateSession } from './sessions.js';
import type { Db, Tx } from './store.js';

export async function submittersOf(db: Db, rootId: string): Promise<string[]> {
  return fromJson((await getSession(db, rootId)).submitters) ?? [];
}

/** `name` is a token's. It is absent if a model, and not a request, has started the work. */
export async function addSubmitter(tx: Tx, sessionId: string, name: string | undefined): Promise<void> {
  if (name === undefined) return;
  const session = await getSession(tx.db, sessionId);
  const root = session.rootId === session.id ? session : await getSession(tx.db, session.rootId);
  const names = fromJson(root.submitters) ?? [];
  if (!names.includes(name)) await updateSession(tx, root.id, { submitters: toJson([...names, name]) });
}
