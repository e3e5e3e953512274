import type { Findings, PathUse } from './analysis.js';
import type { Outcome, Scope } from './scope.js';

const MAX_STEPS = 5_000;

/** Collects what a walk over a line finds. */
export class Survey {
  findings: Findings = { parts: [], paths: [], hidesCommands: false };
  /** The line has the shell evaluate a value as an expression, in which a subscript can run a command. */
  evaluatesValues = false;
  private steps = 0;

  constructor(readonly walkText: (text: string, scope: Scope) => Outcome) {}

  doubt(reason: string): void {
    this.findings.doubt ??= reason;
  }

  hide(reason: string): void {
    this.doubt(reason);
    this.findings.hidesCommands = true;
  }

  evaluate(reason: string): void {
    this.doubt(reason);
    this.evaluatesValues = true;
  }

  touch(use: PathUse, scope: Scope): void {
    this.findings.paths.push({ ...use, routes: scope.routes });
  }

  /** Bounds the work on any line, since loops and launchers are walked more than once. */
  step(): void {
    if (++this.steps > MAX_STEPS) throw new RangeError('The line has too many commands to follow');
  }

  /** Runs a walk whose commands and paths are returned instead of kept. */
  apart(walk: () => void): Findings {
    const kept = this.findings;
    const found: Findings = { parts: [], paths: [], hidesCommands: false };
    this.findings = found;
    try {
      walk();
    } finally {
      this.findings = kept;
    }
    if (found.hidesCommands) this.hide(found.doubt!);
    return found;
  }
}
