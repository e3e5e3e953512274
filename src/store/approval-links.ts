import { change, findBy, insertInto, selectMany } from './queries.js';
import type { ApprovalLink } from './tables/approval-channels.js';

export const findLink = findBy('approvalLinks', 'hash');
export const insertLink = insertInto('approvalLinks');

/** A person may hold several links to one request, from its reminders. To use one is to use them all. */
export const useLinks = change((db, { approvalId, tokenHash }: ApprovalLink, now: number) =>
  db
    .updateTable('approvalLinks')
    .set({ usedAt: now })
    .where((where) => where.and({ approvalId, tokenHash }))
    .where('usedAt', 'is', null),
);

export const deleteExpiredLinks = change((db, now: number) =>
  db.deleteFrom('approvalLinks').where('expiresAt', '<=', now),
);

/** For a restored store, which does not know which links have been used since its backup. */
export const deleteAllLinks = change((db) => db.deleteFrom('approvalLinks'));

export const approverTokens = selectMany((db) =>
  db.selectFrom('tokens').select('name').where('role', '=', 'approver').orderBy('name'),
);
