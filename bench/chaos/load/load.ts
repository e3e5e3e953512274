import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../random.js';
import { job, pool } from './job.js';
import { publish } from './publish.js';
import { script } from './script.js';
import { TURNS } from './turns.js';
import type { Stage } from './world.js';

const SCENARIOS = { ...TURNS, job, script, publish, pool };
export type ScenarioName = keyof typeof SCENARIOS;

export function scenariosOf({ hosts }: Stage): ScenarioName[] {
  return (Object.keys(SCENARIOS) as ScenarioName[]).filter((name) => name !== 'pool' || hosts.length > 1);
}

/** A caller for each scenario, and so all of them at all times. `open` holds those that have yet to end. */
export function startLoad(stage: Stage, random: Random): { open: Set<string>; ended: Promise<unknown> } {
  const { run, hosts } = stage;
  const open = new Set<string>();

  async function repeat(name: ScenarioName): Promise<void> {
    for (let round = 1; run.isStormy; round += 1) {
      const id = `${name}-${round}`;
      const dice = random.fork(id);
      const host = dice.pick(hosts);
      const world = { ...stage, client: host.client, elsewhere: dice.pick(hosts).client };
      open.add(id);
      try {
        await SCENARIOS[name](world, { run, random: dice, isHooked: dice.chance(0.4) }, id);
        run.count('Scenarios ended', name);
        run.count('Of the scenarios, by host', host.name);
      } catch (error) {
        if (run.signal.aborted) return;
        run.report('unexpected answer', `in ${id}: ${String(error)}`);
      }
      open.delete(id);
      await sleep(dice.between(0, 500));
    }
  }

  return { open, ended: Promise.all(scenariosOf(stage).map(repeat)) };
}
