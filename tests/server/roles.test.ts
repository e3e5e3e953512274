import { afterAll, beforeAll, expect, test } from 'vitest';
import { startLoneApi, type LoneApi } from './lone-api.js';

/** `agent` is an operator made with --no-approve, `browser` a viewer's sign-in, and `code` an operator's sign-in code. */
const CALLERS = ['nobody', 'stranger', 'code', 'viewer', 'browser', 'approver', 'agent', 'operator'] as const;
type Who = (typeof CALLERS)[number];

/** Written out, and not derived from the routes, so that a wrong role there fails here. */
const EXPECTED: [readonly Who[], string][] = [
  [CALLERS, 'GET /healthz, GET /readyz, GET /openapi.json, GET /, GET /assets/:name'],
  // These take a link's key or Slack's signature, and no token stands in for those.
  [CALLERS, 'GET /decide, POST /decide, POST /slack/actions'],
  [['code'], 'POST /v1/sign-in'],
  // Only for the home's own token.
  [[], 'POST /v1/model-keys'],
  [['viewer', 'approver', 'operator'], 'POST /v1/sign-in-codes'],
  [
    ['viewer', 'browser', 'approver', 'operator'],
    `GET /v1/audit, GET /v1/audit/export, GET /v1/trusted, GET /v1/approval-groups, GET /v1/approval-groups/:id,
     GET /v1/status, GET /v1/usage, GET /metrics, GET /v1/sessions/:id/changes`,
  ],
  [
    ['viewer', 'browser', 'approver', 'agent', 'operator'],
    `GET /v1/me, POST /v1/sign-out, GET /v1/events, GET /v1/turns/:id, GET /v1/tools/calls,
     GET /v1/turn-keys, GET /v1/sessions/:id/checkpoints,
     GET /v1/approvals, GET /v1/approvals/:id, GET /v1/decisions, GET /v1/grants,
     GET /v1/sessions, GET /v1/sessions/:id, GET /v1/sessions/:id/export, GET /v1/sessions/:id/transcript,
     GET /v1/sessions/:id/calls, GET /v1/sessions/:id/calls/:key, GET /v1/sessions/:id/attachments/:key,
     GET /v1/tasks, GET /v1/tasks/:id, GET /v1/tasks/:id/output, GET /v1/schedules, GET /v1/hosts,
     GET /v1/artifacts, GET /v1/artifacts/:id, GET /v1/artifacts/:id/content,
     GET /v1/client-calls, GET /v1/client-calls/:id,
     GET /v1/jobs, GET /v1/jobs/:id, GET /v1/jobs/:id/states, GET /v1/jobs/:id/history, GET /v1/jobs/:id/failures,
     GET /v1/jobs/:id/items, GET /v1/jobs/:id/items/:position, GET /v1/jobs/:id/items/:position/diff,
     GET /v1/jobs/:id/parts, GET /v1/jobs/:id/logs/:subject, GET /v1/jobs/:id/pull-requests, GET /v1/jobs/:id/drift,
     GET /v1/jobs/:id/repos, GET /v1/jobs/:id/repos/:position/bundle, GET /v1/jobs/:id/patterns,
     GET /v1/jobs/:id/actions, GET /v1/jobs/:id/actions/:action,
     GET /v1/scripts, GET /v1/scripts/:id, GET /v1/scripts/:id/source, GET /v1/scripts/:id/phases,
     GET /v1/scripts/:id/calls, GET /v1/scripts/:id/log`,
  ],
  [['approver', 'operator'], 'POST /v1/approvals/:id/decision, DELETE /v1/grants/:id'],
  [
    ['agent', 'operator'],
    `POST /v1/turns, POST /v1/turns/:id/cancel, GET /v1/tools, POST /v1/tools/list, POST /v1/check, ALL /mcp,
     POST /v1/mcp-calls, POST /v1/mcp-calls/delivery,
     POST /v1/sessions/:id/messages, POST /v1/sessions/:id/interrupt, POST /v1/sessions/:id/fork,
     POST /v1/sessions/:id/title, DELETE /v1/sessions/:id, POST /v1/tasks/:id/stop, DELETE /v1/schedules/:id,
     POST /v1/client-calls/claim, POST /v1/client-calls/:id/result, POST /v1/sessions/:id/events,
     POST /v1/jobs/:id/pause, POST /v1/jobs/:id/resume, POST /v1/jobs/:id/change, POST /v1/jobs/:id/cancel,
     POST /v1/jobs/:id/retry, POST /v1/scripts, POST /v1/scripts/:id/cancel`,
  ],
  [
    ['operator'],
    `POST /v1/jobs, POST /v1/trusted, DELETE /v1/trusted, GET /v1/tokens, POST /v1/tokens, DELETE /v1/tokens/:name,
     GET /v1/webhook-deliveries, GET /v1/webhooks, POST /v1/webhooks, DELETE /v1/webhooks/:id, POST /v1/webhooks/:id/test,
     POST /v1/jobs/:id/revert, POST /v1/jobs/:id/redo, POST /v1/jobs/:id/mend, POST /v1/scripts/:id/resume,
     POST /v1/scripts/:id/pause, POST /v1/sessions/:id/rewind, POST /v1/rewinds/:id/undo,
     POST /v1/approvals/:id/links, GET /v1/slack-users, POST /v1/slack-users, DELETE /v1/slack-users/:id,
     POST /v1/jobs/:id/sync, DELETE /v1/jobs/:id/sync,
     POST /v1/jobs/:id/publish, POST /v1/hosts/:id/retire, POST /v1/gc, POST /v1/relocations`,
  ],
];
const ROWS = EXPECTED.flatMap(([allowed, lines]) => lines.split(/,\s+/).map((line) => ({ line, allowed })));

let api: LoneApi;
const named: Partial<Record<Who, string>> = { stranger: 'holdfast_unknown' };

beforeAll(async () => {
  api = await startLoneApi({ HOLDFAST_MAX_BAD_TOKENS_PER_MINUTE: '10000' });
  for (const role of ['viewer', 'approver', 'operator'] as const)
    named[role] = await api.token({ name: role, role });
  named.agent = await api.token({ name: 'agent', role: 'operator', mayApprove: false });
});
afterAll(() => api.stop());

/** Sign-ins are made anew, since some routes use them up. */
async function tokenOf(who: Who) {
  if (who !== 'code' && who !== 'browser') return named[who] ?? null;
  const { code } = await api.as(named[who === 'code' ? 'operator' : 'viewer']!).auth.createCode();
  return who === 'code' ? code : (await api.as(code).auth.signIn()).token;
}

test('the table names every route that the app serves', () => {
  const served = api.app.routes
    .filter(({ path }) => path !== '/*')
    .map(({ method, path }) => `${method} ${path.replace(/{.*}/, '')}`);
  expect([...new Set(served)].sort()).toEqual(ROWS.map(({ line }) => line).sort());
});

test.each(ROWS)('$line admits only $allowed', async ({ line, allowed }) => {
  const outcomes: Record<string, unknown> = {};
  for (const who of CALLERS) {
    const { status } = await api.send(
      line.replace('ALL', 'POST').replace(':name', 'a.js').replace(/:\w+/g, '1'),
      {
        token: await tokenOf(who),
      },
    );
    outcomes[who] = [401, 403, 429, 500].includes(status) ? status : 'admitted';
  }
  const refusal = (who: Who) => (who === 'nobody' || who === 'stranger' ? 401 : 403);
  expect(outcomes).toEqual(
    Object.fromEntries(CALLERS.map((who) => [who, allowed.includes(who) ? 'admitted' : refusal(who)])),
  );
});

test("a group's token is refused on every route but these", async () => {
  const token = await api.token({ name: 'member', role: 'approver', groups: ['platform'] });
  const admitted: string[] = [];
  for (const { line } of ROWS.filter(({ allowed }) => !allowed.includes('nobody'))) {
    const { status } = await api.send(line.replace('ALL', 'POST').replace(/:\w+/g, '1'), { token });
    if (status !== 403) admitted.push(line);
  }
  expect(admitted.sort()).toEqual([
    'GET /v1/approval-groups',
    'GET /v1/approval-groups/:id',
    'GET /v1/approvals',
    'GET /v1/approvals/:id',
    'GET /v1/decisions',
    'GET /v1/events',
    'GET /v1/me',
    'POST /v1/approvals/:id/decision',
    'POST /v1/sign-in-codes',
    'POST /v1/sign-out',
  ]);
});
