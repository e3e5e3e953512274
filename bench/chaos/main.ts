// `npm run chaos`: see docs/chaos.md.
import { randomInt } from 'node:crypto';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { describeMachine } from '../support/processes.js';
import type { Run } from './run.js';
import { storm, type StormOptions } from './storm.js';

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
  .option('--faults <count>', 'how many times to kill or freeze a process', parseCount, 100)
  .option('--postgres', 'keep the store in a throwaway PostgreSQL')
  .option('--break-claims', 'patch the claims out of a copy of the build; the run should then fail')
  .option('--keep', 'keep the folder of a run that passes too')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<StormOptions & { keep?: boolean }>();
if (process.platform !== 'linux') {
  console.error('The chaos run reads /proc, so it needs Linux.');
  process.exit(2);
}

const interruption = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM'])
  process.on(signal, () => interruption.abort(new Error(`Stopped by ${signal}`)));

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-chaos-')));
console.log(`Seed ${options.seed}, ${options.faults} faults, on ${describeMachine()}, in ${folder}`);
const run = await storm(folder, options, interruption.signal);
console.log(summarize(run));
if (run.findings.length === 0) {
  if (!options.keep) rmSync(folder, { recursive: true });
  console.log('Every promise held.');
} else {
  for (const [name, rows] of Object.entries({ findings: run.findings, calls: [...run.calls.values()] }))
    writeFileSync(join(folder, `${name}.jsonl`), rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  console.log(`FAILED with seed ${options.seed}. The evidence is in ${folder}`);
}
process.exit(run.findings.length === 0 ? 0 : 1);
