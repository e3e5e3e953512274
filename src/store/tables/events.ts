// The entries of the event log. This one schema gives their types and their OpenAPI description.
import type { Generated } from 'kysely';
import { z } from 'zod';
import { hookRun } from '../../hooks/contract.js';
import type { Decision } from '../../permissions/decision.js';
import { errorKind } from '../../tools/call.js';
import type { Json } from '../json.js';
import { approvalStatus } from './approvals.js';

const text = z.string();
const maybe = text.optional();
const count = z.int();
const ofCall = { call: text.describe('The id that the caller or the model gave it'), tool: text };
const stillNeeded = text.describe('Whose approvals a policy still needs, in words');
const grant = { grant: text, rule: text, by: text };

function event<Type extends string, Fields extends z.ZodRawShape>(
  type: Type,
  fields: Fields,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & typeof envelope & Fields> {
  return z.object({ type: z.literal(type), ...envelope, ...fields });
}

const envelope = { id: count.describe('Rises in the order of commit'), at: text, session: text, turn: maybe };

export const eventView = z.discriminatedUnion('type', [
  event('turn.started', { prompt: maybe }),
  event('turn.finished', {
    status: z.enum(['completed', 'failed', 'cancelled']),
    error: maybe,
    stopped: maybe,
  }),
  // A provider that is busy, or at its limit, holds back the turn's next request.
  event('turn.delayed', { reason: text, nextTryAt: text }),
  event('text.delta', { text, first: z.literal(true).optional().describe('It begins a response') }),
  // The pieces since the last response are void: the request failed, and may be made again.
  event('text.discarded', { reason: text }),
  event('call.decided', {
    ...ofCall,
    summary: text,
    behavior: z.enum(['allow', 'ask', 'deny']),
    reason: text,
    by: (text as z.ZodType as z.ZodType<Decision['by']>).describe(
      'What decided: a rule, a hook, the mode, a grant, the classifier, a person and so on',
    ),
  }),
  event('call.started', { ...ofCall, summary: text }),
  event('call.progress', { ...ofCall, update: z.unknown() }),
  event('call.finished', {
    ...ofCall,
    errorKind: errorKind.optional(),
    excerpt: text.describe('The start of the result'),
  }),
  event('approval.opened', {
    ...ofCall,
    approval: text,
    group: text,
    summary: text,
    reason: text,
    stillNeeded: stillNeeded.optional(),
  }),
  // The approval that completes the count has only `approval.settled`.
  event('approval.voted', { approval: text, by: text, reason: maybe, stillNeeded }),
  event('approval.reminded', { approval: text, groups: z.array(text), stillNeeded }),
  event('approval.escalated', { approval: text, from: text, to: text, stillNeeded }),
  event('approval.settled', { approval: text, status: approvalStatus, by: text, reason: maybe }),
  // A call to a client tool can be claimed: for the first time, or again after a claim has lapsed.
  event('client.waiting', { ...ofCall, clientCall: text, deadline: text }),
  event('client.claimed', { ...ofCall, clientCall: text, by: text }),
  event('client.completed', { ...ofCall, clientCall: text, late: z.boolean() }),
  // A custom tool waits for an event from outside, and someone sends one.
  event('outside.awaited', { ...ofCall, name: text, deadline: text }),
  event('outside.sent', { name: text, by: text }),
  event('grant.added', grant),
  event('grant.revoked', grant),
  event('hook.ran', { call: maybe, hook: hookRun }),
  event('note.sent', { sender: z.enum(['person', 'task', 'agent']), excerpt: text }),
  event('agent.started', { agent: text, label: text, background: z.boolean() }),
  event('task.started', { task: text, summary: text }),
  event('task.finished', { task: text, status: text, exitCode: count.optional() }),
  // Only what the model is sent has changed. The transcript stays whole.
  event('context.reduced', {
    how: z.enum(['references', 'summary']),
    tokensBefore: count,
    tokensAfter: count,
  }),
  event('action.finished', { job: text, action: text, kind: text, status: text }),
  // A part's pull request, as its forge or git tells.
  event('part.changed', {
    job: text,
    position: count,
    name: text,
    url: maybe,
    state: text,
    checks: maybe,
    review: maybe,
    conflicts: z.boolean().optional(),
  }),
  event('job.changed', { job: text, status: text, reason: maybe }),
  event('item.finished', {
    job: text,
    position: count,
    key: text,
    status: z.enum(['succeeded', 'unchanged', 'failed', 'cancelled']),
    cause: maybe,
  }),
  // Its attempt went down with its host, and another host is to make a new one.
  event('item.redone', { job: text, position: count, key: text, reason: text }),
  event('repo.finished', { job: text, repo: text, status: text, reason: maybe }),
  event('script.changed', { script: text, status: text, reason: maybe }),
  event('artifact.added', { artifact: text, name: text }),
  // A person has approved it, and its deliveries are queued.
  event('feedback.sent', { title: text }),
  event('brief', { text }),
  event('notice', { text }),
]);

/** One entry of the event log. Ids rise in the order of commit. */
export type HoldfastEvent = z.infer<typeof eventView>;

type WithoutEnvelope<Event> = Event extends unknown ? Omit<Event, keyof typeof envelope> : never;
export type EventBody = WithoutEnvelope<HoldfastEvent>;

export interface EventsTable {
  id: Generated<number>;
  rootId: string;
  sessionId: string;
  turnId: string | null;
  at: number;
  body: Json<EventBody>;
}
