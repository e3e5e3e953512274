import { median } from '../support/rig.js';
import type { Outcome } from './workloads.js';

/** Each round's outcome, by workload and then by contender. */
export type Results = Record<string, Record<string, Outcome[]>>;

export const OURS = ['holdfast', 'unguarded'];

const RATIOS = [
  { workload: 'slow', figure: 'agents a second', beside: 'dbos' },
  { workload: 'slow', figure: 'agents a second', beside: 'plain' },
  { workload: 'steps', figure: 'ms a step', beside: 'dbos' },
  { workload: 'large', figure: 'ms a step', beside: 'dbos' },
  { workload: 'writes', figure: 'agents a second', beside: 'dbos' },
  { workload: 'writes', figure: 'agents a second', beside: 'plain' },
  { workload: 'slow', figure: 'agents a second', beside: 'plugin' },
  { workload: 'slow', figure: 'agents a second', beside: 'langgraph' },
  { workload: 'steps', figure: 'ms a step', beside: 'plugin' },
  { workload: 'fan-out', figure: 'agents a second', beside: 'plugin' },
  { workload: 'fan-out', figure: 'agents a second', beside: 'claude' },
  { workload: 'large', figure: 'ms a step', beside: 'langgraph' },
  { workload: 'fan-out', figure: 'peak MB', beside: 'plugin' },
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

export function printRatios(results: Results): void {
  console.log('\n## Holdfast beside the peers');
  for (const { workload, figure, beside } of RATIOS) {
    const of = (contender: string): number => median(figuresOf(results[workload]?.[contender] ?? [], figure));
    const shown = OURS.flatMap((ours) => {
      const ratio = of(ours) / of(beside);
      return Number.isNaN(ratio) ? [] : `${ours} ${ratio.toFixed(2)} times`;
    });
    if (shown.length > 0) console.log(`${workload}, ${figure}, beside ${beside}: ${shown.join(', ')}`);
  }
}
