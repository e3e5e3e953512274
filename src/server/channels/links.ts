// Where a link leads. Mail scanners open every link, so a GET only shows the request, and the page's form decides.
import type { Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { decideApproval } from '../../approvals/decide.js';
import { findDecider, type Decider } from '../../approvals/deciders.js';
import { describeRequest, maskOfTurn } from '../../notifications/request-news.js';
import { describeEnding } from '../../notifications/wording.js';
import type { Mask } from '../../processes/mask.js';
import { findLink, useLinks } from '../../store/approval-links.js';
import { findApproval, type Approval } from '../../store/approvals.js';
import { audit } from '../../store/audit.js';
import { found } from '../../store/errors.js';
import type { Db, Tx } from '../../store/store.js';
import type { ApprovalLink } from '../../store/tables/approval-channels.js';
import { findToken } from '../../store/tokens.js';
import { digest } from '../../text/ids.js';
import { asRefusal, Refusal, STATUSES } from '../refusal.js';
import type { Api } from '../route.js';
import { viewApproval } from '../views.js';
import { guardPage, MOST_REASON_CHARACTERS, noticePage, requestPage } from './link-page.js';

/** Room for the longest reason, at nine bytes for each character. */
const MOST_BYTES = 100 * 1024;

interface Opened {
  link: ApprovalLink;
  decider: Decider;
  approval: Approval;
  mask: Mask;
}

type Page = (http: Context) => Promise<Response>;

export function serveLinks(app: Pick<Hono, 'get' | 'post'>, api: Api): void {
  const { db } = api.store;
  const limit = bodyLimit({
    maxSize: MOST_BYTES,
    onError: showingRefusals(() => Promise.reject(reasonTooLong())),
  });

  app.get(
    '/decide',
    guardPage,
    showingRefusals(async (http) => {
      const key = http.req.query('key') ?? '';
      const { decider, approval, mask } = await openLink(db, key);
      return http.html(requestPage(viewApproval(approval), { key, approver: decider.name, mask }));
    }),
  );

  app.post(
    '/decide',
    guardPage,
    limit,
    showingRefusals(async (http) => {
      const form = new URLSearchParams(await http.req.text());
      const opened = await openLink(db, form.get('key') ?? '');
      const { decider, approval, mask } = opened;
      const behavior = form.get('behavior');
      if (behavior !== 'allow' && behavior !== 'deny')
        throw new Refusal('invalid_request', 'Open the link, and choose Approve or Deny on its page.');
      const reason = form.get('reason')?.replaceAll('\r\n', '\n').trim() || undefined;
      if (reason && reason.length > MOST_REASON_CHARACTERS) throw reasonTooLong();

      const { decided, waiting, outdated, notices } = await decideApproval(
        api,
        approval.id,
        decider,
        { behavior, reason },
        {
          alongside: (tx) => useLink(tx, opened),
        },
      );
      const now = found(await findApproval(db, approval.id), 'approval', approval.id);
      const ending = outdated ? 'Out of date' : behavior === 'allow' ? 'Approved' : 'Denied';
      const title = decided.length > 0 ? ending : 'Your approval is counted';
      const standing =
        decided.length > 0 ? await endingOf(db, now) : `Still needed: ${waiting[0]?.stillNeeded}.`;
      return http.html(noticePage(title, [standing ?? '', ...notices.map((notice) => mask.text(notice))]));
    }),
  );
}

/** Throws unless the key can still decide its request. */
async function openLink(db: Db, key: string): Promise<Opened> {
  const link = await findLink(db, digest(key));
  const token = link && link.expiresAt > Date.now() ? await findToken(db, link.tokenHash) : undefined;
  const decider = token && (await findDecider(db, token.name));
  const approval = link && (await findApproval(db, link.approvalId));
  if (!link || !decider || !approval)
    throw new Refusal(
      'not_found',
      'This link is incomplete, has expired, or was revoked. Ask for a new one.',
    );
  if (link.usedAt !== null) throw alreadyUsed();
  const ending = await endingOf(db, approval);
  if (ending) throw new Refusal('conflict', `This request no longer waits. ${ending}`);
  const mask = found(await maskOfTurn(db, approval.turnId), 'environment of the turn', approval.turnId);
  return { link, decider, approval, mask };
}

/** Undefined while the request waits. */
async function endingOf(db: Db, approval: Approval): Promise<string | undefined> {
  if (approval.status === 'pending') return undefined;
  const { type, data } = await describeRequest(db, approval, { timestamp: new Date().toISOString() });
  return type === 'approval.settled' ? describeEnding(data) : undefined;
}

/** In the decision's own transaction, so that a link is used up if, and only if, its decision is stored. */
async function useLink(tx: Tx, { link, decider, approval }: Opened): Promise<void> {
  if (!(await useLinks(tx, link, Date.now()))) throw alreadyUsed();
  const session = { id: approval.sessionId, rootId: approval.rootId };
  await audit(tx, { action: 'link.used', by: decider.name, subject: approval.id }, session);
}

function alreadyUsed(): Refusal {
  return new Refusal(
    'conflict',
    'This link has been used, and its decision stands. A link decides only once.',
  );
}

function reasonTooLong(): Refusal {
  return new Refusal(
    'too_large',
    `A reason may have ${MOST_REASON_CHARACTERS} characters. Go back, and shorten it.`,
  );
}

/** A person reads this, and not a program. */
function showingRefusals(page: Page): Page {
  return async (http) => {
    try {
      return await page(http);
    } catch (error) {
      const refusal = asRefusal(error as Error);
      if (!refusal) throw error;
      return http.html(noticePage('Nothing was changed', [refusal.message]), STATUSES[refusal.code]);
    }
  };
}
