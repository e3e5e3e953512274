import type { Ledger } from './ledger.js';
import type { Planned } from './load/calls.js';

export type Breach =
  | 'repeated effect'
  | 'lost result'
  | 'lost decision'
  | 'lost message'
  | 'ran without an allow'
  | 'needless interruption'
  | 'invalid transcript'
  | 'wrong git history'
  | 'wrong event stream'
  | 'left behind'
  | 'did not end'
  | 'crash'
  | 'unexpected answer'
  | 'too little work';

/** What a run has asked for, counted and found. */
export class Run {
  readonly calls = new Map<string, Planned>();
  /** The link of each published part, by its branch. */
  readonly parts = new Map<string, string | undefined>();
  readonly findings: { breach: Breach; evidence: string }[] = [];
  readonly counts = new Map<string, Map<string, number>>();
  /** False once the faults are over: nothing new is begun, and the model behaves. */
  isStormy = true;
  readonly #beganAt = Date.now();
  #lastId = 0;

  constructor(
    readonly ledger: Ledger,
    /** Gives up whatever still waits. */
    readonly signal: AbortSignal,
  ) {}

  /** No id is part of another. */
  newId(prefix: string): string {
    return `${prefix}_${++this.#lastId}_`;
  }

  count(topic: string, name: string, by = 1): void {
    const counts = this.counts.get(topic) ?? new Map<string, number>();
    this.counts.set(topic, counts.set(name, (counts.get(name) ?? 0) + by));
  }

  report(breach: Breach, evidence: string): void {
    this.findings.push({ breach, evidence });
    console.error(`${breach}: ${evidence}`);
  }

  seconds(): number {
    return Math.round((Date.now() - this.#beganAt) / 1000);
  }
}
