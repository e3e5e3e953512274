import { z } from 'zod';
import { findDecider } from '../../approvals/deciders.js';
import {
  linksRequest,
  linkView,
  slackUserRequest,
  slackUserView,
  type SlackUserView,
} from '../../contract/approval-channels.js';
import { InputError } from '../../errors/input-error.js';
import { makeLinks } from '../../notifications/links.js';
import { findApproval } from '../../store/approvals.js';
import { audit } from '../../store/audit.js';
import { ConflictError, found } from '../../store/errors.js';
import { deleteSlackUser, insertSlackUser, listSlackUsers } from '../../store/slack-users.js';
import type { SlackUser } from '../../store/tables/approval-channels.js';
import { findTokenNamed } from '../../store/tokens.js';
import { route, type Route } from '../route.js';
import { isoTime } from '../views.js';

const MOST_SLACK_USERS = 1000;

/** Each lets someone decide in a token's name, so they are for those who may make tokens, and are audited. */
export const approvalChannelRoutes: Route[] = [
  route({
    id: 'createApprovalLinks',
    method: 'POST',
    path: '/v1/approvals/:id/links',
    summary: 'Make single-use links with which approvers decide a request',
    body: linksRequest,
    response: z.object({ links: z.array(linkView) }),
    handle: ({ store, notifications }, { params: { id }, body, caller }) =>
      store.write(async (tx) => {
        const approval = found(await findApproval(tx.db, id), 'approval', id);
        const links = await makeLinks(tx, approval, body, notifications.consoleUrl());
        const summary = `for ${links.map(({ approver }) => approver).join(', ')}`;
        const session = { id: approval.sessionId, rootId: approval.rootId };
        await audit(tx, { action: 'link.made', by: caller.name, subject: id, summary }, session);
        return { links };
      }),
  }),
  route({
    id: 'listSlackUsers',
    method: 'GET',
    path: '/v1/slack-users',
    summary: 'List the Slack users whose buttons decide, each with its token',
    role: 'operator',
    response: z.object({ users: z.array(slackUserView) }),
    handle: async ({ store }) => ({ users: (await listSlackUsers(store.db)).map(viewSlackUser) }),
  }),
  route({
    id: 'addSlackUser',
    method: 'POST',
    path: '/v1/slack-users',
    summary: 'Let a Slack user decide as a token',
    body: slackUserRequest,
    response: slackUserView,
    handle: ({ store }, { body: { user, approver }, caller }) =>
      store.write(async (tx) => {
        const token = found(await findTokenNamed(tx.db, approver), 'token', approver);
        if (!(await findDecider(tx.db, approver)))
          throw new InputError(`The token "${approver}" has expired, or may not approve.`);
        const all = await listSlackUsers(tx.db);
        const known = all.find(({ id }) => id === user);
        if (known?.approver === approver) return viewSlackUser(known);
        if (known)
          throw new ConflictError(`${user} already decides as "${known.approver}". Remove that first.`);
        if (all.length >= MOST_SLACK_USERS)
          throw new ConflictError(
            `There are ${MOST_SLACK_USERS} Slack users, which is the limit. Remove one first.`,
          );
        const added = { id: user, tokenHash: token.hash, createdBy: caller.name, createdAt: Date.now() };
        await insertSlackUser(tx, added);
        await audit(tx, {
          action: 'slack_user.added',
          by: caller.name,
          subject: user,
          summary: `as ${approver}`,
        });
        return viewSlackUser({ ...added, approver });
      }),
  }),
  route({
    id: 'removeSlackUser',
    method: 'DELETE',
    path: '/v1/slack-users/:id',
    summary: 'Stop a Slack user from deciding. The token stays',
    response: slackUserView,
    handle: ({ store }, { params: { id }, caller }) =>
      store.write(async (tx) => {
        const user = found(
          (await listSlackUsers(tx.db)).find((it) => it.id === id),
          'Slack user',
          id,
        );
        await deleteSlackUser(tx, id);
        await audit(tx, {
          action: 'slack_user.removed',
          by: caller.name,
          subject: id,
          summary: `as ${user.approver}`,
        });
        return viewSlackUser(user);
      }),
  }),
];

function viewSlackUser({
  id,
  approver,
  createdBy,
  createdAt,
}: SlackUser & { approver: string }): SlackUserView {
  return { user: id, approver, createdBy, createdAt: isoTime(createdAt) };
}
