import { median, verdict } from '../support/rig.js';
import type { Outcome } from './workloads.js';

/** Each round's outcome, by workload and then by contender. */
export type Results = Record<string, Record<string, Outcome[]>>;

const TARGETS = [
  { workload: 'steps', figure: 'ms a step', beside: 'plugin', most: 0.6 },
  { workload: 'fan-out', figure: 'agents a second', beside: 'plugin', least: 2 },
  { workload: 'fan-out', figure: 'agents a second', beside: 'claude', least: 2.5 },
  { workload: 'large', figure: 'ms a step', beside: 'langgraph', most: 1 },
  { workload: 'fan-out', figure: 'peak MB', beside: 'plugin', most: 0.8 },
];

function figuresOf(rounds: Outcome[], name: string): number[] {
  return rounds.flatMap((round) => (typeof round === 'string' ? [] : (round[name] ?? [])));
}

function describe(rounds: Outcome[]): string {
  const words = rounds.find((round) => typeof round === 'string');
  if (words !== undefined) return words;
  const described = Object.keys(rounds[0] ?? {}).map((name, index) => {
    const values = figuresOf(rounds, name);
    const range = ` (${Math.min(...values).toFixed(1)} to ${Math.max(...values).toFixed(1)})`;
    return `${median(values).toFixed(1)} ${name}${index === 0 && values.length > 1 ? range : ''}`;
  });
  return described.join(', ');
}

export function printWorkload(name: string, byContender: Results[string]): void {
  console.log(`\n## ${name}`);
  for (const [contender, rounds] of Object.entries(byContender))
    console.log(`${contender.padEnd(10)} ${describe(rounds)}`);
}

export function printTargets(results: Results): void {
  console.log('\n## Holdfast beside the peers');
  for (const { workload, figure, beside, most = Infinity, least = 0 } of TARGETS) {
    const of = (contender: string): number => median(figuresOf(results[workload]?.[contender] ?? [], figure));
    const ratio = of('holdfast') / of(beside);
    const goal = least > 0 ? `at least ${least}` : `at most ${most}`;
    const judged = Number.isNaN(ratio)
      ? 'not measured'
      : `${ratio.toFixed(2)} times (${goal}: ${verdict(ratio >= least && ratio <= most)})`;
    console.log(`${workload}, ${figure}, beside ${beside}: ${judged}`);
  }
}
