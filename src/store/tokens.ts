// Named tokens, sign-ins, and the answers that are kept for an Idempotency-Key.
import { fromJson } from './json.js';
import { change, deleteBy, findBy, insertInto, updateBy } from './queries.js';
import type { Db } from './store.js';
import type { Voter } from './tables/approvals.js';

export const findToken = findBy('tokens', 'hash');
export const findTokenNamed = findBy('tokens', 'name');
export const insertToken = insertInto('tokens');
export const updateToken = updateBy('tokens', 'hash');
export const deleteToken = deleteBy('tokens', 'name');
export const findSignIn = findBy('signIns', 'hash');
export const insertSignIn = insertInto('signIns');
export const deleteSignIn = deleteBy('signIns', 'hash');
export const findKeyedRequest = findBy('requests', 'key');
export const insertKeyedRequest = insertInto('requests');

export const deleteExpiredSignIns = change((db, now: number) =>
  db.deleteFrom('signIns').where('expiresAt', '<=', now),
);

export const deleteKeyedRequestsBefore = change((db, cutoff: number) =>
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
