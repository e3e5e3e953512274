// What 5,000 agents cost while each waits for its model, and whether a person's turn notices them.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { MockRequest, Reply } from '../tests/support/mock-model/index.js';
import { cpuByPart, cpuSince, pidsOf } from './support/parts.js';
import { residentMegabytes } from './support/processes.js';
import { isChosen, median, SCALE, withRig, type Rig } from './support/rig.js';
import { awaitAgents, LAST_WORDS, lastWords, MODEL, submitAgents } from './support/three-steps.js';

const AGENTS = Math.ceil(5000 * SCALE);
const IDLE_MS = Math.max(5000, 60_000 * SCALE);
const TURNS = 21;
const LARGEST_JOB = 1000;
const SUBMITTED_AT_ONCE = 32;
/** With no new request for this long, no more will come. */
const PATIENCE_MS = 60_000;

/** Starts the agents. The function that it gives waits for them, and throws unless each has ended well. */
type Start = (rig: Rig, folder: string) => Promise<() => Promise<unknown>>;

const WAYS: Record<string, Start> = {
  async sessions({ client }, cwd) {
    const limit = pLimit(SUBMITTED_AT_ONCE);
    const turns = await limit.map(Array.from({ length: AGENTS }), (_, index) =>
      client.turns.submit({ prompt: `Agent ${index}.`, model: MODEL, cwd }),
    );
    return () =>
      limit.map(turns, async ({ turn }) => {
        const ended = await client.turns.wait(turn);
        if (ended.text !== LAST_WORDS) throw new Error(`A turn did not go well: ${JSON.stringify(ended)}`);
      });
  },
  async jobs({ client }, repo) {
    const jobs = await pLimit(1).map(Array.from({ length: Math.ceil(AGENTS / LARGEST_JOB) }), (_, index) => {
      const count = Math.min(LARGEST_JOB, AGENTS - index * LARGEST_JOB);
      return submitAgents(client, { repo, count, concurrency: count }, `Do {{item}} of part ${index}.`);
    });
    return () => Promise.all(jobs.map((job) => awaitAgents(client, job)));
  },
};

/** A model that answers nobody until it is released. */
class HeldModel {
  readonly prompts = new Set<string>();
  requests = 0;
  lastAskedAt = performance.now();
  release = (): void => {};
  readonly #released = new Promise<void>((resolve) => (this.release = resolve));

  readonly script = async ({ prompt, tools }: MockRequest): Promise<Reply> => {
    this.prompts.add(prompt);
    this.requests += 1;
    this.lastAskedAt = performance.now();
    await this.#released;
    return lastWords(tools);
  };
}

export async function run(): Promise<void> {
  for (const [name, start] of Object.entries(WAYS)) {
    if (!isChosen(name)) continue;
    console.log(`${AGENTS} agents as ${name}`);
    const model = new HeldModel();
    await withRig(model.script, (rig) => measure(rig, model, start));
  }
}

async function measure(rig: Rig, model: HeldModel, start: Start): Promise<void> {
  const { service, mock } = rig;
  const folder = service.project({ file: 'text' });
  // On a slow machine the first agents wait for longer than the five minutes after which a silent request is sent again.
  writeFileSync(join(service.home.root, 'settings.json'), JSON.stringify({ modelStallMs: 3_600_000 }));
  const megabytes = (...parts: Parameters<typeof pidsOf>[1][]): number =>
    Math.round(pidsOf([service], ...parts).reduce((sum, pid) => sum + residentMegabytes(pid), 0));
  const alone = await timeTurns(rig, folder);
  let peak = 0;
  const sampling = setInterval(
    () => (peak = Math.max(peak, megabytes('worker', 'api', 'supervisor'))),
    500,
  ).unref();

  const began = (model.lastAskedAt = performance.now());
  const awaitAll = await start(rig, folder);
  while (model.prompts.size < AGENTS && performance.now() - model.lastAskedAt < PATIENCE_MS) await sleep(100);
  if (model.prompts.size < AGENTS) throw new Error(`Only ${model.prompts.size} agents reached the model`);
  console.log(`  All were waiting after ${secondsSince(began)} s`);

  const before = cpuByPart([service]);
  await sleep(IDLE_MS);
  const shares = Object.entries(cpuSince(before, cpuByPart([service]), IDLE_MS / 100));
  const beside = await timeTurns(rig, folder);
  const open = connectionsTo(mock.url);
  if (open < AGENTS) throw new Error(`Only ${open} requests were still open`);
  console.log(`  The model holds ${open} connections, and was asked ${model.requests} times`);
  console.log(
    `  Resident without the engine: at most ${peak} MB (target: 2,048). Now worker ${megabytes('worker')}, API ${megabytes('api')}, supervisor ${megabytes('supervisor')}; engine ${megabytes('engine')}`,
  );
  console.log(
    `  CPU over ${IDLE_MS / 1000} s, of one core: ${shares.map(([part, share]) => `${part} ${share.toFixed(1)}%`).join(', ')}`,
  );
  console.log(`  A person's turn of one command: ${beside} (target: under 1,000). Alone: ${alone}`);

  const releasedAt = performance.now();
  model.release();
  const [meanwhile] = await Promise.all([timeTurns(rig, folder, 3), awaitAll()]);
  clearInterval(sampling);
  console.log(
    `  Released at once, all had ended after ${secondsSince(releasedAt)} s, in at most ${peak} MB. A person's turn just then: ${meanwhile}`,
  );
}

async function timeTurns({ turn }: Rig, cwd: string, count = TURNS): Promise<string> {
  const times: number[] = [];
  while (times.length < count) {
    const asked = performance.now();
    const { results } = await turn({ cwd, calls: { name: 'Bash', input: { command: 'echo here' } } });
    if (results[0]?.content !== 'here\n') throw new Error(`Not the real result: ${JSON.stringify(results)}`);
    times.push(performance.now() - asked);
    await sleep(200);
  }
  return `${Math.round(median(times))} ms at the median of ${count}, ${Math.round(Math.max(...times))} at worst`;
}

/** By the kernel's count, since the script cannot tell that a client has given up. */
function connectionsTo(url: string): number {
  const port = Number(new URL(url).port).toString(16).toUpperCase().padStart(4, '0');
  const established = new RegExp(`^ *\\d+: 0100007F:${port} (\\S+) 01 `, 'gm');
  return new Set([...readFileSync('/proc/net/tcp', 'utf8').matchAll(established)].map(([, peer]) => peer))
    .size;
}

function secondsSince(moment: number): string {
  return ((performance.now() - moment) / 1000).toFixed(1);
}
