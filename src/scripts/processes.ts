// The processes of this worker's runs. Each is only a cache of what a replay would give.
import { LRUCache } from 'lru-cache';
import { fromJson } from '../store/json.js';
import { deliveredCalls, type DeliveryRow } from '../store/script-calls.js';
import { findScript, getScriptTexts, type Script } from '../store/scripts.js';
import type { Db } from '../store/store.js';
import type { Delivery, ScriptStep } from './runner/protocol.js';
import { ScriptRunner } from './runner/runner.js';

export interface ScriptProcess {
  runner: ScriptRunner;
  revision: number;
  deliveries: number;
}

const REPLAYED_AT_ONCE = 1000;

/** One that is in use is not in here, so it is never stopped under its step. */
const idle = new LRUCache<string, ScriptProcess>({
  max: 32,
  ttl: 120_000,
  ttlAutopurge: true,
  dispose: ({ runner }, _id, why) => why !== 'delete' && runner.stop(),
});

export function keepProcess(id: string, process: ScriptProcess): void {
  idle.set(id, process);
}

export function dropProcess(id: string): void {
  take(id)?.runner.stop();
}

export function dropAllProcesses(): void {
  for (const id of Array.from(idle.keys())) dropProcess(id);
}

/** A run's last step drops only the process of the worker that took that step, and another may have kept one too. */
export async function dropUnneededProcesses(db: Db): Promise<void> {
  for (const id of Array.from(idle.keys()))
    if ((await findScript(db, id))?.status !== 'running') dropProcess(id);
}

function take(id: string): ScriptProcess | undefined {
  const process = idle.get(id);
  idle.delete(id);
  return process;
}

/**
 * A process that stands where the store says that the run does. Keep it or stop it afterwards. `step` has yet to be
 * recorded: it is the script's first, or the end of a replay that failed.
 */
export async function takeProcess(
  db: Db,
  run: Script,
  mostAgents: number,
): Promise<{ process: ScriptProcess; step?: ScriptStep }> {
  const { checkpoint, budget = null } = fromJson(run.progress);
  const kept = take(run.id);
  if (kept && checkpoint && kept.revision === run.revision) return catchUp(db, run, kept);
  kept?.runner.stop();
  const { runner, step } = await ScriptRunner.start({
    ...fromJson((await getScriptTexts(db, run.id)).input),
    seed: run.id,
    startedAt: run.createdAt,
    budget,
    limits: { agents: mostAgents },
    checkpoint,
  });
  const process = { runner, revision: run.revision, deliveries: 0 };
  return checkpoint && !step.end ? catchUp(db, run, process) : { process, step };
}

async function catchUp(
  db: Db,
  run: Script,
  process: ScriptProcess,
): Promise<{ process: ScriptProcess; step?: ScriptStep }> {
  const recorded = fromJson(run.progress).checkpoint?.deliveries ?? 0;
  try {
    while (process.deliveries < recorded) {
      const upTo = Math.min(recorded, process.deliveries + REPLAYED_AT_ONCE);
      const rows = await deliveredCalls(db, run.id, run.revision, { after: process.deliveries, upTo });
      const step = await process.runner.deliver(rows.map(deliveryOf));
      process.deliveries = upTo;
      if (step.end) return { process, step };
    }
    return { process };
  } catch (error) {
    process.runner.stop();
    throw error;
  }
}

export function deliveryOf({ number, key, finishedAt, spent, budget, outcome }: DeliveryRow): Delivery {
  return { call: number, key, at: finishedAt ?? 0, spent, budget, ...(fromJson(outcome) ?? { value: null }) };
}
