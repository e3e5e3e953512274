// The agent of most benchmarks: two requests that each spawn a command, and the last words.
import { setTimeout as sleep } from 'node:timers/promises';
import type { HoldfastClient, JobView, TurnRequest, TurnView } from '../../src/client/index.js';
import type { MockRequest, Reply } from '../../tests/support/mock-model/index.js';

export const MODEL = 'anthropic/bench';
export const LAST_WORDS = 'Done.';

/** It refuses to go on without the real output of the last command, so an agent that ends well has done its work. */
export function threeSteps({ step, lastResults, tools }: MockRequest): Reply {
  if (step > 0 && lastResults[0]?.text.trim() !== `result ${step}`)
    return { status: 400, message: `Not the real result: ${JSON.stringify(lastResults)}` };
  if (step < 2) return { calls: [{ name: 'Bash', input: { command: `echo result ${step + 1}` } }] };
  return lastWords(tools);
}

/** A job's item ends with a call. */
export function lastWords(tools: string[]): Reply {
  return tools.includes('FinishItem')
    ? { calls: [{ name: 'FinishItem', input: { outcome: 'done', summary: LAST_WORDS } }] }
    : { text: LAST_WORDS };
}

export function slowly(latencyMs: number): (request: MockRequest) => Promise<Reply> {
  return (request) => sleep(latencyMs, threeSteps(request));
}

export interface Crowd {
  repo: string;
  count: number;
  concurrency: number;
  pool?: string;
}

export function submitAgents(
  client: HoldfastClient,
  { count, ...spec }: Crowd,
  prompt = 'Do {{item}}.',
): Promise<JobView> {
  return client.jobs.submit({
    spec: { name: 'bench', task: { prompt }, model: MODEL, isolation: 'none', ...spec },
    items: Array.from({ length: count }, (_, index) => ({ key: `item ${index}` })),
  });
}

/** Throws unless every item succeeded. */
export async function awaitAgents(client: HoldfastClient, { job }: JobView): Promise<JobView> {
  const ended = await client.jobs.wait(job);
  if (ended.counts.succeeded !== ended.counts.total)
    throw new Error(`The job did not go well: ${JSON.stringify(ended)}`);
  return ended;
}

export async function runAgents(client: HoldfastClient, crowd: Crowd): Promise<JobView> {
  return awaitAgents(client, await submitAgents(client, crowd));
}

/** One agent in a session of its own. Throws unless it came to its last words. */
export async function runSession(client: HoldfastClient, request: Partial<TurnRequest>): Promise<TurnView> {
  const submitted = await client.turns.submit({ prompt: 'Do it.', model: MODEL, ...request }, 60_000);
  const ended = submitted.status === 'running' ? await client.turns.wait(submitted.turn) : submitted;
  if (ended.text !== LAST_WORDS) throw new Error(`The turn did not go well: ${JSON.stringify(ended)}`);
  return ended;
}
