import type { Bench } from '../../pipeline/prepare.js';
import { loadDocument } from '../../store/documents.js';
import { fromJson } from '../../store/json.js';
import type { Session } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import type { PooledSnapshot } from '../record.js';
import { isDeferrable } from './listing.js';

/** Tells which tools the session's model has never been shown. */
export async function unloadedIn(
  db: Db,
  session: Session,
  { external }: PooledSnapshot,
): Promise<Bench['isUnloaded']> {
  // Only an external tool can arrive late, and so be deferred without saying so itself.
  const profile = external && session.profile !== null ? await loadDocument(db, session.profile) : undefined;
  return (tool) =>
    (profile ? !profile.tools.some(({ name }) => name === tool.name) : isDeferrable(tool)) &&
    !fromJson(session.loadedTools)?.includes(tool.name);
}
