// From the store's rows to what the API shows.
import { explainHoldUp } from '../budgets/pace.js';
import { viewUsage } from '../budgets/view-usage.js';
import type { ApprovalView, GrantView } from '../contract/approvals.js';
import type { ResultView, TurnView } from '../contract/turns.js';
import { explainAbsence } from '../hosts/labels.js';
import { outputOf } from '../lifecycle/output.js';
import { viewPolicies } from '../lifecycle/tally.js';
import { approvalsBelow } from '../store/agents.js';
import type { Approval } from '../store/approvals.js';
import { asDecided } from '../store/as-decided.js';
import { countResults, latestResults } from '../store/call-lookups.js';
import type { Call } from '../store/calls.js';
import type { Grant } from '../store/grants.js';
import { findLaterStart } from '../store/holds.js';
import { findHost, findHostOfSession } from '../store/hosts.js';
import { fromJson } from '../store/json.js';
import { metadataOf } from '../store/metadata.js';
import { totalsOf } from '../store/models.js';
import { noticesOf } from '../store/notices.js';
import type { Db } from '../store/store.js';
import { isOpen, type Turn } from '../store/turns.js';

const MOST_RUN_RESULTS = 1000;

type HostOfTurn = Pick<TurnView, 'host' | 'hostAway'>;

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

export function isoTimeIfAny(time: number | null | undefined): string | undefined {
  return typeof time === 'number' ? isoTime(time) : undefined;
}

export async function viewTurn(db: Db, turn: Turn): Promise<TurnView> {
  const { text, messages = [], answeredBy, waitingForKey } = fromJson(turn.state);
  const request = fromJson(turn.request);
  const kind = request.prompt === undefined ? 'exec' : 'run';
  const waiting = turn.status === 'running' ? await approvalsBelow(db, turn) : [];
  const host = await viewHostOf(db, turn);
  return {
    session: turn.sessionId,
    turn: turn.id,
    kind,
    format: request.format,
    metadata: await metadataOf(db, turn),
    ...host,
    status: turn.status === 'queued' ? 'running' : turn.status,
    model: kind === 'run' && turn.phase !== 'new' ? (answeredBy ?? request.model) : undefined,
    waitingForKey: isOpen(turn) ? waitingForKey : undefined,
    retrying: viewRetry(turn),
    delay: await viewDelay(db, turn, host),
    text: kind === 'run' ? (text ?? '') : undefined,
    wantsOutput: request.outputSchema && true,
    output: outputOf(turn),
    ...(await viewResults(db, turn, kind === 'run' ? MOST_RUN_RESULTS : Number.MAX_SAFE_INTEGER)),
    approvals: waiting.map(viewApproval),
    messages,
    notices: await noticesOf(db, turn),
    usage: viewUsage(await totalsOf(db, turn.id)),
    ...fromJson(turn.ending),
  };
}

function viewRetry(turn: Turn): TurnView['retrying'] {
  const { retry, speaking } = fromJson(turn.state);
  if (!retry?.last || speaking || !isOpen(turn)) return undefined;
  const { error, nextTryAt } = retry.last;
  return { error, failures: retry.failures + retry.busy, nextTryAt: isoTime(nextTryAt) };
}

export async function viewDelay(db: Db, turn: Turn, host?: HostOfTurn): Promise<TurnView['delay']> {
  if (!isOpen(turn)) return undefined;
  const reason = (host ?? (await viewHostOf(db, turn))).hostAway ?? fromJson(turn.state).waitingForKey;
  if (reason !== undefined) return { reason };
  const retry = viewRetry(turn);
  if (retry) return { reason: retry.error, nextTryAt: retry.nextTryAt };
  // A provider that another session found busy holds this one back too, though no request of its own has failed.
  const held = await findLaterStart(db, turn.id, Date.now());
  return (
    held && {
      reason: explainHoldUp(held.resource),
      nextTryAt: isoTimeIfAny(held.startAt),
    }
  );
}

async function viewHostOf(db: Db, turn: Turn): Promise<HostOfTurn> {
  const known = await findHostOfSession(db, turn.sessionId);
  const host = known && isOpen(turn) ? await findHost(db, known.id) : undefined;
  return {
    host: known?.name,
    hostAway: host && host.status !== 'present' ? explainAbsence(host) : undefined,
  };
}

async function viewResults(
  db: Db,
  turn: Turn,
  most: number,
): Promise<Pick<TurnView, 'results' | 'omittedResults'>> {
  const latest = await latestResults(db, turn.id, most);
  const results = latest.reverse().map(viewResult);
  if (results.length < most) return { results };
  const { count } = await countResults(db, turn.id);
  return { results, omittedResults: count - most || undefined };
}

function viewResult(call: Pick<Call, 'id' | 'name' | 'result'>): ResultView {
  const { content = '', errorKind } = fromJson(call.result) ?? {};
  return {
    id: fromJson(call.id),
    name: fromJson(call.name),
    content,
    isError: errorKind !== undefined,
    errorKind,
  };
}

export function viewApproval(approval: Approval): ApprovalView {
  const { request: decided, original } = asDecided(approval);
  const { preview, ...request } = decided;
  const verdict = fromJson(approval.verdict);
  return {
    id: approval.id,
    session: approval.sessionId,
    turn: approval.turnId,
    ...request,
    group: approval.groupId,
    diff: preview?.diff,
    text: preview?.text,
    ...viewPolicies(approval),
    ...(original && {
      editedBy: verdict?.by,
      original: {
        input: original.input,
        summary: original.summary,
        diff: original.preview?.diff,
        text: original.preview?.text,
      },
    }),
    status: approval.status,
    createdAt: isoTime(approval.createdAt),
    expiresAt: isoTimeIfAny(approval.expiresAt),
    decision: verdict && {
      by: verdict.by,
      at: isoTime(verdict.at),
      reason: verdict.reason,
      answers: verdict.answers,
    },
  };
}

export function viewGrant({ id, rootId, rule, grantedBy, createdAt, batch }: Grant): GrantView {
  return {
    id,
    session: rootId,
    rule: fromJson(rule),
    batch: batch ?? undefined,
    by: fromJson(grantedBy),
    createdAt: isoTime(createdAt),
  };
}
