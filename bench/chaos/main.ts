// `npm run chaos`: see docs/chaos.md.
import { randomInt } from 'node:crypto';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { describeMachine } from '../support/processes.js';
import { BREAKAGES } from './build-copy.js';
import { planPhases, type RunOptions } from './phases.js';
import type { Run } from './run.js';
import { storm } from './storm.js';

function parseCount(text: string): number {
  if (!/^\d{1,6}$/.test(text)) throw new InvalidArgumentError('Give a whole number below a million.');
  return Number(text);
}

function summarize(run: Run): string {
  for (const { breach } of run.findings) run.count('Breaches', breach);
  const lines = [...run.counts].map(([topic, counts]) => {
    const parts = [...counts].map(([name, count]) => `${name} ${count}`).sort();
    const total = [...counts.values()].reduce((sum, count) => sum + count);
    return `${topic}: ${topic.startsWith('Of ') ? '' : `${total} = `}${parts.join(', ')}`;
  });
  return lines.sort().join('\n');
}

const options = new Command('npm run chaos --')
  .option('--seed <text>', 'decides the load and the faults', String(randomInt(1e6)))
  .option('--faults <count>', 'how many times to harm a process or the database', parseCount, 100)
  .option('--postgres', 'three hosts that share a throwaway PostgreSQL')
  .addOption(new Option('--timeouts <kind>', 'use only one kind of timeouts').choices(['short', 'shipped']))
  .addOption(
    new Option('--break <what...>', 'break a copy of the build; the run should then fail').choices(
      Object.keys(BREAKAGES),
    ),
  )
  .option('--keep', 'keep the folder of a run that passes too')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<RunOptions & { keep?: boolean }>();
if (process.platform !== 'linux') {
  console.error('The chaos run reads /proc, so it needs Linux.');
  process.exit(2);
}

const interruption = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM'])
  process.on(signal, () => interruption.abort(new Error(`Stopped by ${signal}`)));

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-chaos-')));
console.log(`Seed ${options.seed}, ${options.faults} faults, on ${describeMachine()}, in ${folder}`);
let hasFailed = false;
for (const [index, phase] of planPhases(options).entries()) {
  const place = join(folder, `phase-${index + 1}`);
  const hosts = phase.hosts.map(({ timeouts, workers }) => `${workers} with ${timeouts} timeouts`);
  console.log(`\nPhase ${index + 1}: ${phase.faults} faults. Workers, by host: ${hosts.join(', ')}`);
  const run = await storm(place, phase, interruption.signal);
  console.log(summarize(run));
  hasFailed ||= run.findings.length > 0;
  for (const [name, rows] of Object.entries({ findings: run.findings, calls: [...run.calls.values()] }))
    writeFileSync(join(place, `${name}.jsonl`), rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
}
if (!hasFailed && !options.keep) rmSync(folder, { recursive: true });
console.log(
  hasFailed ? `FAILED with seed ${options.seed}. The evidence is in ${folder}` : 'Every promise held.',
);
process.exit(hasFailed ? 1 : 0);
