import type { RuleEntry } from '../config/settings.js';
import { newId } from '../text/ids.js';
import { pendingHeads, settleApproval, wakeCalls, type ApprovalHead } from './approvals.js';
import { audit } from './audit.js';
import { emit, type Origin } from './events.js';
import { fromJson, toJson } from './json.js';
import { paced } from './paced.js';
import { allRows } from './precompiled.js';
import { deleteBy, insertInto, updateBy } from './queries.js';
import type { Db, Tx } from './store.js';
import type { Fingerprints, GrantsTable } from './tables/approvals.js';

export type Grant = GrantsTable;

/** The grants in force, under one root or everywhere, oldest first. */
export const activeGrants = allRows((db, rootId?: string) => {
  const query = db
    .selectFrom('grants')
    .selectAll()
    .where('revokedAt', 'is', null)
    .orderBy('createdAt')
    .orderBy('id');
  return rootId === undefined ? query : query.where('rootId', '=', rootId);
});

export function grantedRule(text: string): RuleEntry {
  return { text, behavior: 'allow', source: { layer: 'grant' } };
}

export async function grantedRules(db: Db, rootId: string): Promise<RuleEntry[]> {
  return (await activeGrants(db, rootId)).map((grant) => grantedRule(fromJson(grant.rule)));
}

export interface GrantPlan {
  rootIds: string[];
  rules: string[];
  /** By rule. */
  fingerprints?: Map<string, Fingerprints>;
  /** By approval id: whether the rules cover it. Absent if that is not known. */
  covers: Map<string, boolean | undefined>;
  /** For the few requests that were opened after the plan was made. */
  judgeLate?: (approval: ApprovalHead) => Promise<boolean | undefined>;
}

/** Adds the grants, wakes every waiting call that they may cover, and returns the approvals that it released. */
export async function commitGrant(
  tx: Tx,
  { rootIds, covers, judgeLate, ...granted }: GrantPlan,
  by: string,
): Promise<string[]> {
  const released: string[] = [];
  const woken: ApprovalHead[] = [];
  const batches = new Map(rootIds.length > 1 ? granted.rules.map((rule) => [rule, newId('gb')]) : []);
  for (const rootId of rootIds) {
    await addGrants(tx, { session: { id: rootId, rootId } }, { ...granted, batches }, by);
    for await (const approval of paced(await pendingHeads(tx.db, { rootId }))) {
      // No grant answers a policy.
      if (approval.audience !== null) continue;
      const covered = covers.has(approval.id) ? covers.get(approval.id) : await judgeLate?.(approval);
      if (
        covered &&
        (await settleApproval(tx, approval, 'granted', { by, reason: granted.rules.join(', ') }))
      ) {
        released.push(approval.id);
      }
      if (covered !== false) woken.push(approval);
    }
  }
  await wakeCalls(tx, woken);
  return released;
}

async function addGrants(
  tx: Tx,
  origin: Origin,
  {
    rules,
    fingerprints,
    batches,
  }: Pick<GrantPlan, 'rules' | 'fingerprints'> & { batches: Map<string, string> },
  by: string,
): Promise<void> {
  const { rootId } = origin.session;
  const existing = new Set((await grantedRules(tx.db, rootId)).map(({ text }) => text));
  for (const rule of new Set(rules)) {
    if (existing.has(rule)) continue;
    const id = newId('g');
    await insertGrant(tx, {
      id,
      rootId,
      rule: toJson(rule),
      grantedBy: toJson(by),
      fingerprints: toJson(fingerprints?.get(rule) ?? []),
      createdAt: Date.now(),
      batch: batches.get(rule) ?? null,
    });
    await emit(tx, origin, { type: 'grant.added', grant: id, rule, by });
    await audit(tx, { action: 'grant.added', by, subject: id, summary: rule }, origin.session);
  }
}

/** `id` names a grant or a batch. Returns those that were in force. */
export async function revokeGrant(tx: Tx, id: string, by: string): Promise<Grant[]> {
  const grants = await tx.db
    .updateTable('grants')
    .set({ revokedAt: Date.now() })
    .where((where) => where('id', '=', id).or('batch', '=', id))
    .where('revokedAt', 'is', null)
    .returningAll()
    .execute();
  for await (const grant of paced(grants)) {
    const session = { id: grant.rootId, rootId: grant.rootId };
    const rule = fromJson(grant.rule);
    await emit(tx, { session }, { type: 'grant.revoked', grant: grant.id, rule, by });
    await audit(tx, { action: 'grant.revoked', by, subject: grant.id, summary: rule }, session);
  }
  return grants;
}

export const deleteGrantsOf = deleteBy('grants', 'rootId');
const insertGrant = insertInto('grants');
export const updateGrant = updateBy('grants', 'id');
