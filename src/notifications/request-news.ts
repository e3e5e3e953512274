// What is told of a request for approval.
import { viewPolicies } from '../lifecycle/tally.js';
import { maskFor, type Mask } from '../processes/mask.js';
import { audienceOf, findApproval, type Approval } from '../store/approvals.js';
import { asDecided } from '../store/as-decided.js';
import { findDocument } from '../store/documents.js';
import { fromJson } from '../store/json.js';
import type { Db } from '../store/store.js';
import type { HoldfastEvent } from '../store/tables/events.js';
import type { Notification, RequestNews, WebhookOptions } from '../store/tables/webhooks.js';
import { getTurn } from '../store/turns.js';
import { clip, startOf } from '../text/clip.js';
import { HIDDEN } from '../text/hidden-characters.js';

export const MOST_CHARACTERS = 1000;
const MOST_INPUT_CHARACTERS = 2500;

type Asking = 'approval.wanted' | 'approval.reminder' | 'approval.escalated';

/** `firsts` are the requests that stand for their groups. Undefined for an event that is no news of a request. */
export async function requestNews(
  db: Db,
  event: HoldfastEvent,
  { group, input }: WebhookOptions,
  firsts: Set<string>,
): Promise<Notification | undefined> {
  const told = subjectOf(event, firsts);
  const row = told && (await findApproval(db, told.approval));
  if (!row) return undefined;
  // The log may be read late, and a group that a request has escalated to since was not asked when it was opened.
  const asked =
    event.type === 'approval.opened' ? fromJson(row.tally)?.policies.map(({ from }) => from) : told.groups;
  if (group !== undefined && !(asked ?? audienceOf(row)).includes(group)) return undefined;
  // A request that has ended since wants nobody any more. Its ending is an event of its own.
  if (event.type !== 'approval.settled' && row.status !== 'pending') return undefined;
  return describeRequest(db, row, { asking: told.asking, timestamp: event.at, showsInput: input });
}

/** Without `groups`, it concerns all of the request's. */
function subjectOf(
  event: HoldfastEvent,
  firsts: Set<string>,
): { approval: string; asking?: Asking; groups?: string[] } | undefined {
  if (event.type === 'approval.opened' && (event.stillNeeded !== undefined || firsts.has(event.approval)))
    return { approval: event.approval };
  if (event.type === 'approval.reminded')
    return { approval: event.approval, asking: 'approval.reminder', groups: event.groups };
  if (event.type === 'approval.escalated')
    return { approval: event.approval, asking: 'approval.escalated', groups: [event.from, event.to] };
  return event.type === 'approval.settled' ? { approval: event.approval } : undefined;
}

/** The request as it stands: `approval.settled` once it has ended, and `asking` until then. */
export async function describeRequest(
  db: Db,
  row: Approval,
  how: { asking?: Asking; timestamp: string; showsInput?: boolean },
): Promise<Notification> {
  const { asking = 'approval.wanted', timestamp, showsInput = false } = how;
  const { kind, tool, summary, reason, lineage, destructive, cwd, input, preview, unguarded } =
    asDecided(row).request;
  const mask = await maskOfTurn(db, row.turnId);
  const short = (text: string): string =>
    mask ? clip(mask.text(text), MOST_CHARACTERS) : '(no longer shown)';
  const data: RequestNews = {
    group: row.groupId,
    approval: row.id,
    session: row.sessionId,
    turn: row.turnId,
    kind,
    tool,
    summary: short(summary),
    reason: short(reason),
    lineage,
    destructive,
    expiresAt: row.expiresAt === null ? undefined : new Date(row.expiresAt).toISOString(),
    ...viewPolicies(row),
    ...(showsInput && mask && { cwd: short(cwd), ...showInput(input, mask) }),
  };
  const verdict = fromJson(row.verdict);
  if (verdict) {
    const decision = { by: verdict.by, reason: verdict.reason && short(verdict.reason) };
    return { type: 'approval.settled', timestamp, data: { ...data, status: row.status, decision } };
  }
  // A plan, a script's source or the consent to run unguarded is more than the input says.
  const isOnlyInput = kind === 'permission' && preview?.text === undefined && !unguarded;
  const isWhole =
    data.input !== undefined && isOnlyInput && !data.inputCut && reason.length <= MOST_CHARACTERS;
  return { type: asking, timestamp, isWhole, data: { ...data, waiting: 1 } };
}

/** It is masked before it is cut, so that the cut cannot leave half of a secret. */
function showInput(input: unknown, mask: Mask): Pick<RequestNews, 'input' | 'inputCut'> {
  const whole = mask
    .text(JSON.stringify(input ?? null, null, 2))
    .split(HIDDEN)
    .map((part, at) => (at % 2 === 0 ? part : asJsonEscapes(part)))
    .join('');
  const shown = startOf(whole, MOST_INPUT_CHARACTERS);
  return { input: shown, inputCut: whole.length - shown.length || undefined };
}

function asJsonEscapes(text: string): string {
  return text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/**
 * A person must approve the command as it is, but a secret that is written in it need not reach a chat room.
 * Undefined once the turn has ended and its environment is erased, since its secrets can then no longer be told.
 */
export async function maskOfTurn(db: Db, id: string): Promise<Mask | undefined> {
  const { environment, settings } = await getTurn(db, id);
  const fixed = settings === null ? undefined : await findDocument(db, settings);
  const variables = await findDocument(db, environment);
  return variables && (settings === null || fixed) ? maskFor(variables, fixed?.env) : undefined;
}
