// Turns facts into what metrics and traces may know. No text of a user, a model or a file gets past this file,
// but for the names of real tools and models, and ids that are only ever looked up or hashed.
import { LRUCache } from 'lru-cache';
import type { HookRun } from '../hooks/contract.js';
import type { Decision } from '../permissions/decision.js';
import type { Service } from '../runtime/service.js';
import { findApproval } from '../store/approvals.js';
import type { EventFact, Fact } from '../store/facts.js';
import { fromJson } from '../store/json.js';
import { findSession } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import type { ApprovalStatus } from '../store/tables/approvals.js';
import type { FinalStatus } from '../store/tables/turns.js';
import { eventsOfCall } from '../store/telemetry.js';
import { findTurn } from '../store/turns.js';
import type { ErrorKind } from '../tools/call.js';
import { findTool } from '../tools/offered.js';

interface Period {
  turn: string;
  call?: string;
  startedAt: number;
  at: number;
}

export type Observation =
  | Exclude<Fact, { kind: 'event' | 'judging' }>
  | ({ kind: 'turn'; status: FinalStatus; of: 'session' | 'agent' | 'job' } & Period)
  /** `ranAt` is absent if the tool was never called. */
  | ({ kind: 'call'; tool: string; outcome: 'ok' | ErrorKind; ranAt?: number } & Period)
  | ({ kind: 'decision' } & Pick<Decision, 'behavior' | 'by'> & Period)
  | ({ kind: 'wait'; status: ApprovalStatus } & Period)
  | ({ kind: 'hook' } & Pick<HookRun, 'event' | 'type' | 'status'> & Period)
  | { kind: 'item'; status: 'succeeded' | 'unchanged' | 'failed' | 'cancelled' };

/** What is known of a call that has not ended. */
interface Story {
  startedAt: number;
  judgingAt?: number;
  ranAt?: number;
  /** It got as far as a decision, so its name is a tool's. */
  isReal?: boolean;
  /** This process saw its first decision. Otherwise the event log has the start of it. */
  isWhole?: boolean;
}

export function createObserver({ store, tools }: Service): (fact: Fact) => Promise<Observation | undefined> {
  const stories = new LRUCache<string, Story>({ max: 20_000 });
  function storyOf(turn: string, call: string, startedAt: number): Story {
    const story = stories.get(`${turn} ${call}`) ?? { startedAt };
    stories.set(`${turn} ${call}`, story);
    return story;
  }

  async function observeEvent({ event, session, turn, at }: EventFact): Promise<Observation | undefined> {
    if (event.type === 'item.finished') return { kind: 'item', status: event.status };
    if (turn === undefined) return undefined;
    switch (event.type) {
      case 'call.decided': {
        const { call, behavior, by } = event;
        const story = storyOf(turn, call, at);
        story.isReal = true;
        story.isWhole ||= by !== 'person' && by !== 'grant';
        return { kind: 'decision', turn, call, behavior, by, startedAt: story.judgingAt ?? at, at };
      }
      case 'call.started':
        storyOf(turn, event.call, at).ranAt = at;
        return undefined;
      case 'call.finished': {
        const { call, errorKind: outcome = 'ok' } = event;
        const story = storyOf(turn, call, at);
        stories.delete(`${turn} ${call}`);
        if (!story.isWhole || (outcome === 'ok' && !story.ranAt))
          await recall(store.db, { session, turn, call }, story);
        const tool = findTool(tools, event.tool)?.name ?? (story.isReal ? event.tool : 'unknown');
        return {
          kind: 'call',
          turn,
          call,
          tool,
          outcome,
          startedAt: story.startedAt,
          ranAt: story.ranAt,
          at,
        };
      }
      case 'hook.ran': {
        const { call, hook } = event;
        if (hook.status === 'started') return undefined;
        const startedAt = at - hook.durationMs;
        if (call !== undefined && hook.event === 'PreToolUse') storyOf(turn, call, startedAt);
        return {
          kind: 'hook',
          turn,
          call,
          event: hook.event,
          type: hook.type,
          status: hook.status,
          startedAt,
          at,
        };
      }
      case 'approval.settled': {
        const approval = await findApproval(store.db, event.approval);
        if (!approval) return undefined;
        const { call } = fromJson(approval.request);
        return { kind: 'wait', turn, status: event.status, call, startedAt: approval.createdAt, at };
      }
      case 'turn.finished': {
        const [ended, owner] = [await findTurn(store.db, turn), await findSession(store.db, session)];
        if (!ended || !owner) return undefined;
        const of = ended.itemId ? 'job' : owner.parentId ? 'agent' : 'session';
        return { kind: 'turn', turn, status: event.status, of, startedAt: ended.createdAt, at };
      }
      default:
        return undefined;
    }
  }

  return async (fact) => {
    if (fact.kind === 'event') return observeEvent(fact);
    if (fact.kind !== 'judging') return fact;
    storyOf(fact.turn, fact.call, fact.at).judgingAt = fact.at;
    return undefined;
  };
}

/** Adds what happened to the call in another process, or before a restart. */
async function recall(
  db: Db,
  of: { session: string; turn: string; call: string },
  story: Story,
): Promise<void> {
  const rows = await eventsOfCall(db, of);
  for (const { at, body } of rows) {
    const event = fromJson(body);
    if ((event.type !== 'call.decided' && event.type !== 'call.started') || event.call !== of.call) continue;
    story.isReal = true;
    story.startedAt = Math.min(story.startedAt, at);
    if (event.type === 'call.started') story.ranAt = at;
  }
}
