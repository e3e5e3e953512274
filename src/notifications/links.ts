// Single-use links, each for one approver and one request. The store has only the hashes of their keys.
import { createHmac, randomBytes } from 'node:crypto';
import { eligibleApprovers, findDecider, maySee } from '../approvals/deciders.js';
import type { LinksRequest, LinkView } from '../contract/approval-channels.js';
import { approverTokens, deleteExpiredLinks, insertLink } from '../store/approval-links.js';
import type { Approval } from '../store/approvals.js';
import { ConflictError } from '../store/errors.js';
import { fromJson } from '../store/json.js';
import type { Db, Tx } from '../store/store.js';
import type { LinkPlan } from '../store/tables/webhooks.js';
import { findTokenNamed } from '../store/tokens.js';
import { targetOf, type Webhook } from '../store/webhooks.js';
import { nameSome } from '../text/clip.js';
import { digest } from '../text/ids.js';

/** Long enough for a mail that is sent on Friday and read on Monday. */
const USUAL_LIFE_MS = 3 * 24 * 3_600_000;

/** For an operator who asks. */
export async function makeLinks(
  tx: Tx,
  approval: Approval,
  { approver, expiresInMs }: LinksRequest,
  base: string,
): Promise<LinkView[]> {
  if (approval.status !== 'pending')
    throw new ConflictError(`${approval.id} no longer waits: it is ${approval.status}.`);
  const eligible = await wantedApprovers(tx.db, approval);
  const approvers = eligible.filter((name) => approver === undefined || name === approver);
  if (approvers.length === 0) {
    throw new ConflictError(
      eligible.length === 0
        ? `No approver's token could approve ${approval.id}. Make one with "holdfast tokens create NAME --role approver", and --group if a policy asks.`
        : `"${approver}" is not a token whose approval ${approval.id} wants. These are: ${nameSome(eligible, 20)}.`,
    );
  }
  const secret = randomText();
  return linksOfPlan(base, secret, await storeLinks(tx, approval, approvers, secret, expiresInMs));
}

/** For the first attempt at a delivery. Later ones derive the same links again. Undefined if the webhook takes none. */
export async function planLinks(tx: Tx, webhook: Webhook, approval: Approval): Promise<LinkPlan | undefined> {
  const { links, group } = fromJson(webhook.options);
  const target = links ? targetOf(tx.db, webhook) : undefined;
  if (!target) return undefined;
  const approvers: string[] = [];
  for (const name of await wantedApprovers(tx.db, approval))
    if (group === undefined || (await findDecider(tx.db, name))?.groups.includes(group)) approvers.push(name);
  return storeLinks(tx, approval, approvers, target.secret);
}

export function linksOfPlan(
  base: string,
  secret: string,
  { seed, approvers, expiresAt }: LinkPlan,
): LinkView[] {
  return approvers.map((approver) => ({
    approver,
    // In the query, since Holdfast's log may name a path.
    url: `${base}/decide?key=${keyFor(approver, secret, seed)}`,
    expiresAt: new Date(expiresAt).toISOString(),
  }));
}

/** Without a policy any operator could approve too, but operators' tokens are mostly those of programs. */
async function wantedApprovers(db: Db, approval: Approval): Promise<string[]> {
  if (approval.tally !== null || approval.status !== 'pending') return eligibleApprovers(db, approval);
  const wanted: string[] = [];
  for (const { name } of await approverTokens(db)) {
    const decider = await findDecider(db, name);
    if (decider && maySee(decider, approval)) wanted.push(name);
  }
  return wanted;
}

async function storeLinks(
  tx: Tx,
  approval: Approval,
  names: string[],
  secret: string,
  lifeMs: number = USUAL_LIFE_MS,
): Promise<LinkPlan> {
  const [now, seed] = [Date.now(), randomText()];
  const expiresAt = Math.min(now + lifeMs, approval.expiresAt ?? Infinity);
  const shared = { approvalId: approval.id, sessionId: approval.sessionId, expiresAt, usedAt: null };
  await deleteExpiredLinks(tx, now);
  const approvers: string[] = [];
  for (const name of names) {
    const token = await findTokenNamed(tx.db, name);
    if (!token) continue;
    await insertLink(tx, { ...shared, hash: digest(keyFor(name, secret, seed)), tokenHash: token.hash });
    approvers.push(name);
  }
  return { seed, approvers, expiresAt };
}

function keyFor(approver: string, secret: string, seed: string): string {
  return createHmac('sha256', secret).update(`${seed} ${approver}`).digest('base64url');
}

function randomText(): string {
  return randomBytes(32).toString('base64url');
}
