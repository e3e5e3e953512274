import { z } from 'zod';
import { decideApproval } from '../../approvals/decide.js';
import { onlyGroups } from '../../approvals/deciders.js';
import { findVisible } from '../../approvals/selection.js';
import {
  approvalGroupsPage,
  approvalGroupView,
  approvalView,
  decisionRequest,
  decisionView,
  grantView,
  historyPage,
  historyQuery,
} from '../../contract/approvals.js';
import { name, next, numberedPage, paged, timedCursor, timedPage } from '../../contract/basics.js';
import { metadataFilter } from '../../contract/metadata.js';
import { countAround, countWaiting, waitingGroups } from '../../store/approval-groups.js';
import { lastOfGroup } from '../../store/approvals.js';
import { decisionsPage, filterChoices } from '../../store/decisions.js';
import { found } from '../../store/errors.js';
import { revokeGrant } from '../../store/grants.js';
import { approvalsPage, grantsPage } from '../../store/lists.js';
import { deciderOf, signature } from '../access/caller.js';
import { limitDecision } from '../access/limits.js';
import { viewRequests } from '../request-views.js';
import { route, type Route } from '../route.js';
import { viewApproval, viewGrant } from '../views.js';

export const approvalRoutes: Route[] = [
  route({
    id: 'listApprovals',
    method: 'GET',
    path: '/v1/approvals',
    summary: 'List the requests that wait for a person, oldest first',
    agents: 'scoped',
    forGroups: true,
    query: z.object({
      ...numberedPage,
      session: name.optional().describe('This session and its sub-agents'),
      group: name.optional(),
      metadata: metadataFilter,
    }),
    response: z.object({ approvals: z.array(approvalView), next }),
    async handle(api, { query, caller }) {
      const scope = { owner: caller.agent?.owner, onlyFor: onlyGroups(caller) };
      const fetched = await approvalsPage(api.store.db, { ...query, ...scope });
      const { rows, ...more } = paged(fetched, query.limit, ({ position }) => String(position));
      return { approvals: await viewRequests(api, rows), ...more };
    },
  }),
  route({
    id: 'listDecisions',
    method: 'GET',
    path: '/v1/decisions',
    summary: 'List the requests that no longer wait, the latest decided first',
    agents: 'scoped',
    forGroups: true,
    query: historyQuery,
    response: historyPage,
    async handle(api, { query, caller }) {
      const { db } = api.store;
      const scope = { owner: caller.agent?.owner, onlyFor: onlyGroups(caller) };
      const fetched = await decisionsPage(db, { ...query, ...scope });
      const { rows, ...more } = paged(
        fetched,
        query.limit,
        ({ decidedAt, position }) => `${decidedAt}.${position}`,
      );
      return { approvals: await viewRequests(api, rows), choices: await filterChoices(db, scope), ...more };
    },
  }),
  route({
    id: 'getApproval',
    method: 'GET',
    path: '/v1/approvals/:id',
    summary: 'Get a request, and what became of it',
    agents: 'approval',
    forGroups: true,
    response: approvalView,
    async handle(api, { params: { id }, caller }) {
      const approval = found(await findVisible(api.store.db, id, caller), 'approval', id);
      return (await viewRequests(api, [approval]))[0]!;
    },
  }),
  route({
    id: 'decideApproval',
    method: 'POST',
    path: '/v1/approvals/:id/decision',
    summary: 'Decide a request, or a group of them',
    role: 'approver',
    forGroups: true,
    body: decisionRequest,
    response: decisionView,
    handle: (api, { params, body, caller }) =>
      decideApproval(api, params.id, deciderOf(caller, body.by), body, {
        vet: (suggested) => limitDecision(caller, body, suggested),
      }),
  }),
  route({
    id: 'listGrants',
    method: 'GET',
    path: '/v1/grants',
    summary: 'List the grants in force, oldest first',
    agents: 'scoped',
    query: z.object({ ...timedPage, session: name.optional().describe('A root session or a job') }),
    response: z.object({ grants: z.array(grantView), next }),
    async handle({ store: { db } }, { query, caller: { agent } }) {
      const fetched = await grantsPage(db, { ...query, owner: agent?.owner });
      const { rows, ...more } = paged(fetched, query.limit, timedCursor);
      return { grants: rows.map(viewGrant), ...more };
    },
  }),
  route({
    id: 'revokeGrant',
    method: 'DELETE',
    path: '/v1/grants/:id',
    summary: 'Revoke a grant, or all of a batch',
    role: 'approver',
    query: z.object({ by: name.optional() }),
    response: grantView,
    handle: async ({ store }, { params: { id }, query: { by }, caller }) =>
      viewGrant(
        found(
          (await store.write((tx) => revokeGrant(tx, id, signature(caller, by))))[0],
          'grant in force with the id',
          id,
        ),
      ),
  }),
  route({
    id: 'listApprovalGroups',
    method: 'GET',
    path: '/v1/approval-groups',
    summary: 'List the groups of like requests that wait, with their counts, oldest first',
    forGroups: true,
    query: z.object(numberedPage),
    response: approvalGroupsPage,
    async handle({ store: { db } }, { query: { limit, after }, caller }) {
      const onlyFor = onlyGroups(caller);
      const fetched = await waitingGroups(db, Number(after ?? 0), limit + 1, onlyFor);
      const { rows, ...more } = paged(fetched, limit, ({ first }) => String(first.position));
      const groups = rows.map(({ count, first }) => {
        const { group, kind, tool, summary, lineage, createdAt, stillNeeded } = viewApproval(first);
        return { group, count, kind, tool, summary, lineage, createdAt, stillNeeded };
      });
      return { groups, total: await countWaiting(db, onlyFor), ...more };
    },
  }),
  route({
    id: 'getApprovalGroup',
    method: 'GET',
    path: '/v1/approval-groups/:id',
    summary: 'Count the requests that a decision on a group would reach',
    forGroups: true,
    query: z.object({ through: name.optional().describe('As in a decision') }),
    response: approvalGroupView,
    async handle({ store: { db } }, { params: { id }, query: { through }, caller }) {
      const onlyFor = onlyGroups(caller);
      const latest = found(await lastOfGroup(db, id, onlyFor), 'group', id);
      const last =
        through === undefined ? latest : found(await findVisible(db, through, caller), 'approval', through);
      return { through: last.id, ...(await countAround(db, id, last.position, onlyFor)) };
    },
  }),
];
