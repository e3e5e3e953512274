// Facts are in-process messages that feed metrics and traces. With both switched off, nothing subscribes or is built.
import { channel, type Channel } from 'node:diagnostics_channel';
import type { ModelErrorKind, StopReason, Usage } from '../models/model.js';
import type { Store, Tx } from './store.js';
import type { EventBody } from './tables/events.js';

export interface ModelFact {
  kind: 'model';
  turn: string;
  model: string;
  maxOutputTokens: number;
  startedAt: number;
  at: number;
  outcome: 'ok' | 'cancelled' | ModelErrorKind;
  stop?: StopReason;
  usage?: Usage;
}

export interface EventFact {
  kind: 'event';
  session: string;
  turn?: string;
  at: number;
  event: EventBody;
}

export type Fact =
  | EventFact
  | ModelFact
  /** A call's permission check begins. */
  | { kind: 'judging'; turn: string; call: string; at: number }
  /** `nanos` is absent for a model without a price. */
  | { kind: 'usage'; model: string; usage: Usage; nanos?: number }
  | { kind: 'write'; waitedMs: number; totalMs: number }
  | { kind: 'webhook'; outcome: 'delivered' | 'failed' };

/** Private, since an event holds what users and models wrote. */
const facts: Channel = channel(Symbol('holdfast facts'));
const uncommitted = new WeakMap<Tx, Fact[]>();

/** With `tx`, the fact is told only once that has committed. */
export function report(describe: () => Fact, tx?: Tx): void {
  if (!facts.hasSubscribers) return;
  if (tx) uncommitted.get(tx)?.push(describe());
  else facts.publish(describe());
}

/** For a store's `write`: once a write commits, its duration and the facts that were reported with its `tx` are told. */
export function withFacts(write: Store['write']): Store['write'] {
  return async (work, scope) => {
    if (!facts.hasSubscribers) return write(work, scope);
    const asked = performance.now();
    let began = asked;
    let held: Fact[] = [];
    const result = await write((tx) => {
      began = performance.now();
      uncommitted.set(tx, (held = []));
      return work(tx);
    }, scope);
    report(() => ({ kind: 'write', waitedMs: began - asked, totalMs: performance.now() - asked }));
    for (const fact of held) facts.publish(fact);
    return result;
  };
}

/** Tells the listener of this process's facts from now on. The listener must not throw. */
export function hearFacts(listener: (fact: Fact) => void): () => void {
  const hear = (fact: unknown): void => listener(fact as Fact);
  facts.subscribe(hear);
  return () => facts.unsubscribe(hear);
}
