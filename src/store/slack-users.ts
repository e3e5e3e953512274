import { deleteBy, findBy, insertInto, selectMany } from './queries.js';

export const findSlackUser = findBy('slackUsers', 'id');
export const insertSlackUser = insertInto('slackUsers');
export const deleteSlackUser = deleteBy('slackUsers', 'id');

export const listSlackUsers = selectMany((db) =>
  db
    .selectFrom('slackUsers')
    .innerJoin('tokens', 'tokens.hash', 'slackUsers.tokenHash')
    .selectAll('slackUsers')
    .select('tokens.name as approver')
    .orderBy('tokens.name')
    .orderBy('slackUsers.id'),
);
