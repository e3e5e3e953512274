// Named tokens, sign-ins, and the answers that are kept for an Idempotency-Key.
import { inBatches } from './batches.js';
import { fromJson } from './json.js';
import { changeRows, firstRow, sendChange } from './precompiled.js';
import { change, deleteBy, findBy, insertInto, updateBy } from './queries.js';
import type { Db, Tx } from './store.js';
import type { Tables } from './tables.js';
import type { Voter } from './tables/approvals.js';
import { markChanged, topic } from './topics.js';

export const findToken = findBy('tokens', 'hash');
export const findTokenNamed = findBy('tokens', 'name');
export const insertToken = insertInto('tokens');
export const updateToken = updateBy('tokens', 'hash');
export const deleteToken = endingAccess(deleteBy('tokens', 'name'));
export const findSignIn = findBy('signIns', 'hash');
export const insertSignIn = insertInto('signIns');
export const deleteSignIn = endingAccess(deleteBy('signIns', 'hash'));
export const findKeyedRequest = firstRow((db, key: string) =>
  db.selectFrom('requests').selectAll().where('key', '=', key),
);
export const insertKeyedRequest = changeRows((db, row: Tables['requests']) =>
  db.insertInto('requests').values(row),
);

type Deletion = (tx: Tx, value: string) => Promise<boolean>;

function endingAccess(deletion: Deletion): Deletion {
  return (tx, value) => {
    markChanged(tx, topic('token'));
    return deletion(tx, value);
  };
}

/** Those of the hashes that are of a sign-in in force, or of a token in force that was used at `usedSince` or later. */
export async function inForceAmong(
  db: Db,
  hashes: string[],
  now: number,
  usedSince: number,
): Promise<Set<string>> {
  const inForce = new Set<string>();
  for (const batch of inBatches(hashes)) {
    const rows = await db
      .selectFrom('tokens')
      .select('hash')
      .where('hash', 'in', batch)
      .where((token) => token('expiresAt', 'is', null).or('expiresAt', '>', now))
      .where('lastUsedAt', '>=', usedSince)
      .unionAll(
        db.selectFrom('signIns').select('hash').where('hash', 'in', batch).where('expiresAt', '>', now),
      )
      .execute();
    for (const { hash } of rows) inForce.add(hash);
  }
  return inForce;
}

export const deleteExpiredSignIns = change((db, now: number) =>
  db.deleteFrom('signIns').where('expiresAt', '<=', now),
);

export const deleteKeyedRequestsBefore = sendChange((db, cutoff: number) =>
  db.deleteFrom('requests').where('createdAt', '<', cutoff),
);

/** The tokens in force that belong to any group. */
export async function groupMembers(db: Db): Promise<Voter[]> {
  const tokens = await db
    .selectFrom('tokens')
    .select(['name', 'groups'])
    .where('groups', 'is not', null)
    .where((where) => where('expiresAt', 'is', null).or('expiresAt', '>', Date.now()))
    .orderBy('name')
    .execute();
  return tokens.map(({ name, groups }) => ({ name, groups: fromJson(groups) ?? [] }));
}
