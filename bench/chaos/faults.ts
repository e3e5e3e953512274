// Kills and freezes processes. A fault does not wait for the last one to heal, only for some work to be done.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessIdentity } from '../../src/processes/identity.js';
import type { Fleet, Target } from './fleet.js';
import type { Random } from './random.js';
import type { Run } from './run.js';

/** Nothing moves without the engine, so it is hit least. */
const WEIGHTS = {
  'kill worker': 18,
  'freeze worker': 16,
  'kill launcher': 20,
  'freeze launcher': 12,
  'kill api': 14,
  'freeze api': 12,
  'kill engine': 4,
  'freeze engine': 4,
};

/** Past the timeouts of a heartbeat (2 s) and a workflow task (4 s). */
const FREEZE_MS = [4500, 6500] as const;
/** Past that of a sub-agent's or a job's workflow task, and PostgreSQL's patience with a silent writer (15 s). */
const LONG_FREEZE_MS = [16_000, 18_000] as const;
const GAP_MS = [100, 1100] as const;
const PATIENCE_FOR_PROGRESS_MS = 2500;

export async function injectFaults(run: Run, fleet: Fleet, count: number, random: Random): Promise<void> {
  const { ledger, signal } = run;
  const frozen = new Map<number, Promise<void>>();

  async function thawLater(target: Target, victim: ProcessIdentity, ms: number): Promise<void> {
    await sleep(ms);
    if (fleet.signal(victim, 'SIGCONT')) ledger.note('thaw', target, victim.pid);
    frozen.delete(victim.pid);
  }

  function strike(dice: Random): boolean {
    const fault = dice.weighted(WEIGHTS);
    const [what, target] = fault.split(' ') as ['kill' | 'freeze', Target];
    const candidates = dice.chance(0.1) ? fleet.alive(target) : fleet.ready(target);
    const sparesFrozen = dice.chance(0.8) || what === 'freeze';
    const victim = dice.pick(candidates.filter(({ pid }) => !(sparesFrozen && frozen.has(pid))));
    if (!victim || !fleet.signal(victim, what === 'kill' ? 'SIGKILL' : 'SIGSTOP')) return false;
    ledger.note(what, target, victim.pid);
    run.count('Process faults', fault);
    const [least, most] = dice.chance(target === 'worker' ? 0.1 : 0.02) ? LONG_FREEZE_MS : FREEZE_MS;
    if (what === 'freeze') frozen.set(victim.pid, thawLater(target, victim, dice.between(least, most)));
    return true;
  }

  for (let number = 1; number <= count && !signal.aborted; number += 1) {
    const dice = random.fork(number);
    const [before, patience] = [ledger.progress(), Date.now() + PATIENCE_FOR_PROGRESS_MS];
    await sleep(dice.between(...GAP_MS));
    while (ledger.progress() === before && Date.now() < patience) await sleep(20);
    while (!strike(dice) && !signal.aborted) await sleep(20);
    if (number % 50 === 0) console.error(`${number} faults after ${run.seconds()} s`);
  }
  await Promise.all(frozen.values());
}
