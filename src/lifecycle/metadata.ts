import { InputError } from '../errors/input-error.js';
import { metadataOf, saveMetadata } from '../store/metadata.js';
import { getSession, updateSession } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import { MOST_METADATA_KEYS, type Metadata } from '../store/tables/metadata.js';

/**
 * Merges `given` into a session's metadata, in which an empty value removes its key. Turns that are added from now on
 * carry the result; earlier ones keep theirs.
 */
export async function labelSession(tx: Tx, sessionId: string, given: Metadata | undefined): Promise<void> {
  if (!given) return;
  const session = await getSession(tx.db, sessionId);
  const pairs = Object.entries({ ...(await metadataOf(tx.db, session)), ...given }).filter(
    ([, value]) => value !== '',
  );
  if (pairs.length > MOST_METADATA_KEYS)
    throw new InputError(
      `Session ${sessionId} would have ${pairs.length} keys of metadata, and the limit is ${MOST_METADATA_KEYS}. An empty value removes a key.`,
    );
  const metadataId = await saveMetadata(tx, session.rootId, Object.fromEntries(pairs));
  await updateSession(tx, sessionId, { metadataId });
}
