// The workloads. A figure counts only if the model was shown the real result of every command.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { freemem } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { git } from '../support/git.js';
import { cpuSince } from '../support/parts.js';
import { cpuMilliseconds, proportionalMegabytes } from '../support/processes.js';
import { SCALE } from '../support/rig.js';
import { MOST_AT_ONCE } from './agents/serve.js';
import type { Contender } from './contender.js';
import { LAST_WORDS, promptFor, type Plan } from './model/plan.js';
import type { Model } from './model/server.js';

const STEPS = Math.ceil(100 * SCALE);
const SLOW = { count: Math.ceil(1000 * SCALE), atOnce: Math.ceil(MOST_AT_ONCE * SCALE), latencyMs: 2000 };
const FAN_OUT = { count: Math.ceil(200 * SCALE), atOnce: 20 };
/** Long enough for a few processes to start, and then wait together. */
const HELD_MS = 15_000;
/** The share of free memory that waiting agents may need. They grow as they work, and the other contenders run too. */
const USABLE_MEMORY = 0.5;
const FILES = 100;
const RESULT_BYTES = 20_000;
const SAMPLE_EVERY_MS = 500;
const ECHO = { command: 'echo result $N', expect: 'result $N' };

/** Figures by their names, or what happened in words. */
export type Outcome = Record<string, number> | string;
export type Workload = (contender: Contender, model: Model) => Promise<Outcome>;

async function runAgent(contender: Contender, model: Model, work: Omit<Plan, 'id'>): Promise<number> {
  const plan = { ...work, id: randomUUID() };
  const said = await contender.run(plan.id, promptFor(plan)).catch((error: Error) => error.message);
  const { real, bytes } = model.progressOf(plan);
  if (said !== LAST_WORDS || real.size !== plan.calls)
    throw new Error(`stopped after ${real.size} of ${plan.calls} results: ${said.slice(0, 200)}`);
  return bytes;
}

/** The time and the processor time, its server's included, for each of `count` units of work. */
async function cost(
  contender: Contender,
  count: number,
  work: () => Promise<unknown>,
): Promise<[number, number]> {
  const pids = [...(await contender.pids()), ...(await contender.serverPids())];
  const [cpu, started] = [cpuMilliseconds(pids), performance.now()];
  await work();
  return [(performance.now() - started) / count, (cpuMilliseconds(pids) - cpu) / count];
}

interface Crowd {
  count: number;
  atOnce: number;
  latencyMs?: number;
  command?: string;
}

/** Two commands, then the last words. */
async function manyAgents(
  contender: Contender,
  model: Model,
  { count, atOnce, latencyMs, command = ECHO.command }: Crowd,
): Promise<void> {
  const limit = pLimit(atOnce);
  const agents = Array.from({ length: count }, () =>
    limit(() => runAgent(contender, model, { ...ECHO, command, calls: 2, latencyMs })),
  );
  // What is left of a failed round must not run into the next contender's.
  await Promise.allSettled(agents);
  await Promise.all(agents);
}

export async function warmUp(contender: Contender, model: Model): Promise<void> {
  await runAgent(contender, model, { ...ECHO, calls: STEPS });
  await manyAgents(contender, model, { ...FAN_OUT, count: FAN_OUT.atOnce });
}

const steps: Workload = async (contender, model) => {
  const [ms, cpu] = await cost(contender, STEPS, () => runAgent(contender, model, { ...ECHO, calls: STEPS }));
  return { 'ms a step': ms, 'CPU ms a step': cpu };
};

async function measureCrowd(contender: Contender, model: Model, crowd: Crowd): Promise<Outcome> {
  const [pids, serverPids] = [await contender.pids(), await contender.serverPids()];
  let [peak, serverPeak, mostOpen] = [0, 0, 0];
  const sample = (): void => {
    peak = Math.max(peak, proportionalMegabytes(pids, serverPids));
    serverPeak = Math.max(serverPeak, proportionalMegabytes(serverPids));
    mostOpen = Math.max(mostOpen, model.open());
  };
  const sampling = setInterval(sample, SAMPLE_EVERY_MS);
  try {
    const before = contender.cpuByPart?.() ?? {};
    const [ms, cpu] = await cost(contender, crowd.count, () => manyAgents(contender, model, crowd));
    const parts = Object.entries(cpuSince(before, contender.cpuByPart?.() ?? {}, crowd.count));
    sample();
    return {
      'agents a second': 1000 / ms,
      'CPU ms an agent': cpu,
      ...Object.fromEntries(parts.map(([part, spent]) => [`in the ${part}`, spent])),
      'peak MB': peak,
      "its server's MB": serverPeak,
      ...(crowd.latencyMs && { 'requests open at once': mostOpen }),
    };
  } finally {
    clearInterval(sampling);
  }
}

/** What each further agent costs in memory while it waits for the model, tried on a few. */
async function megabytesAnAgent(contender: Contender, model: Model): Promise<number> {
  const few = 4;
  const pids = await contender.pids();
  const heldWith = async (count: number): Promise<number> => {
    const held = { ...ECHO, calls: 0, latencyMs: HELD_MS };
    const ended = Promise.all(Array.from({ length: count }, () => runAgent(contender, model, held)));
    let peak = 0;
    while (!(await Promise.race([ended, sleep(SAMPLE_EVERY_MS)]))) {
      if (model.open() >= count) peak = Math.max(peak, proportionalMegabytes(pids));
    }
    if (peak === 0) throw new Error(`left out: ${count} of its agents never waited for the model at once`);
    return peak;
  };
  return ((await heldWith(2 * few)) - (await heldWith(few))) / few;
}

async function measureSlow(contender: Contender, model: Model, command?: string): Promise<Outcome> {
  if (contender.loopsInChildren) {
    const needed = (await megabytesAnAgent(contender, model)) * MOST_AT_ONCE;
    const free = freemem() / 2 ** 20;
    if (needed > free * USABLE_MEMORY)
      return `left out: it starts a process for each agent, and ${MOST_AT_ONCE} would need about ${Math.round(needed)} MB while they only wait, over half of the ${Math.round(free)} that are free`;
  }
  return measureCrowd(contender, model, { ...SLOW, command });
}

const slow: Workload = (contender, model) => measureSlow(contender, model);

/** Holdfast takes checkpoints only in a git repository, and only around a command that may write. */
const writes: Workload = async (contender, model) => {
  const [files, repository] = [join(contender.folder, 'files'), join(contender.folder, '.git')];
  mkdirSync(files);
  for (let index = 0; index < FILES; index += 1) writeFileSync(join(files, `${index}.txt`), randomUUID());
  await git(contender.folder, 'init', '-q');
  await git(contender.folder, 'add', 'files');
  await git(
    contender.folder,
    '-c',
    'user.name=bench',
    '-c',
    'user.email=bench@example.com',
    'commit',
    '-qm',
    'Begin',
  );
  try {
    return await measureSlow(contender, model, 'echo $$ > files/$N.txt; echo result $N');
  } finally {
    for (const path of [files, repository]) rmSync(path, { recursive: true });
  }
};

const fanOut: Workload = (contender, model) => measureCrowd(contender, model, FAN_OUT);

const large: Workload = async (contender, model) => {
  const lines = Array.from({ length: Math.ceil(RESULT_BYTES / 37) }, () => `${randomUUID()}\n`);
  writeFileSync(join(contender.folder, 'large.txt'), lines.join(''));
  const work = { ...ECHO, command: `${ECHO.command}; cat large.txt`, calls: STEPS, leastBytes: RESULT_BYTES };
  const before = await contender.stored();
  let bytes = 0;
  const [ms, cpu] = await cost(
    contender,
    STEPS,
    async () => (bytes = await runAgent(contender, model, work)),
  );
  const stored = ((await contender.stored()) - before) / 1e6;
  return {
    'ms a step': ms,
    'CPU ms a step': cpu,
    'MB stored': stored,
    'MB in the last request': bytes / 1e6,
  };
};

/** Killed one second into a command of four. */
const kill: Workload = async (contender, model) => {
  const runs = join(contender.folder, 'runs');
  const command = 'echo started >> runs; sleep 4; echo result $N';
  const plan = { ...ECHO, command, calls: 1, id: randomUUID() };
  const first = contender.run(plan.id, promptFor(plan)).catch(() => 'killed');
  while (!existsSync(runs)) await sleep(10);
  const started = performance.now();
  await sleep(1000);
  await contender.crash();
  await Promise.all([first, contender.resume(plan.id)]);
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  const count = readFileSync(runs, 'utf8').split('\n').length - 1;
  const output = model.progressOf(plan).real.size === 1 ? `output after ${seconds} s` : 'output lost';
  return `ran ${['once', 'twice'][count - 1] ?? `${count} times`}; ${output}`;
};

export const WORKLOADS = { slow, writes, steps, 'fan-out': fanOut, large, kill };
