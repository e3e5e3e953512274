// One phase of a run: start the hosts, load them, break them, let them recover, and judge.
import { setMaxListeners } from 'node:events';
import { mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessIdentity } from '../../src/processes/identity.js';
import { startMockModel } from '../../tests/support/mock-model/index.js';
import { TEAM_KEY } from '../../tests/support/store.js';
import { breakBuild, copyBuild, type Breakage } from './build-copy.js';
import { startDatabase } from './database.js';
import { Faults } from './faults.js';
import { Fleet, launchersOf, toolProcessesOf } from './fleet.js';
import type { HostPlan } from './hosts.js';
import { judgeEnding } from './judge/endings.js';
import { judgeEvents } from './judge/events.js';
import { judgeEvidence } from './judge/evidence.js';
import { judgeLeftovers, processesOf } from './judge/leftovers.js';
import { Ledger } from './ledger.js';
import { answerApprovals } from './load/approver.js';
import { follow } from './load/follower.js';
import { createRepositories } from './load/repositories.js';
import { startLoad } from './load/load.js';
import { Model } from './load/model.js';
import type { Stage } from './load/world.js';
import { Random } from './random.js';
import { Run } from './run.js';
import { PROGRAMS, writeSettings } from './settings.js';

export interface Phase {
  seed: string;
  faults: number;
  /** Several need PostgreSQL. */
  hosts: HostPlan[];
  postgres?: boolean;
  break?: Breakage[];
}

/** How long the work that is open at the last fault may take to end. A lost task may wait out a shipped timeout. */
const RECOVERY_MS = 240_000;

/** Leaves the evidence in `folder`, the hosts' homes included, and no process. */
export async function storm(folder: string, phase: Phase, interrupted: AbortSignal): Promise<Run> {
  const dist = copyBuild(join(folder, 'build'));
  for (const what of phase.break ?? []) breakBuild(dist, what);
  const over = new AbortController();
  const run = new Run(new Ledger(join(folder, 'ledger')), AbortSignal.any([over.signal, interrupted]));
  setMaxListeners(0, run.signal);
  const model = new Model(run);
  const mock = await startMockModel(model.script, { keepRequests: false });
  const database = phase.postgres ? await startDatabase() : undefined;
  const commandEnv = { PATH: `${PROGRAMS}${delimiter}${process.env.PATH}`, CHAOS_LEDGER: run.ledger.path };
  const env = {
    ...mock.env,
    ...commandEnv,
    // At its usual 30 s, it would come round less often than a burst.
    HOLDFAST_SWEEP_EVERY_MS: '10000',
    HOLDFAST_COMMAND_ENV: 'CHAOS_LEDGER',
    ...(database && { ...TEAM_KEY, HOLDFAST_DATABASE_URL: database.url }),
  };
  const fleet = new Fleet(dist, (ending) => judgeEnding(run, ending));
  const { hosts } = fleet;
  const orphans = (): ProcessIdentity[] => {
    const found = processesOf(run.ledger.path, dist);
    const running = (['supervisor', 'engine', 'api', 'worker'] as const).flatMap((part) => fleet.alive(part));
    // The API has a launcher too, once it has run git for a job.
    const parts = [...running, ...launchersOf(running), ...toolProcessesOf(running)];
    return found.filter(({ pid }) => !parts.some((part) => part.pid === pid));
  };

  try {
    await fleet.start(phase.hosts, env, run.signal);
    const project = join(folder, 'project');
    mkdirSync(project);
    const repositories = await createRepositories(folder, run.ledger.path);
    const settingsFiles = writeSettings(folder);
    const stage: Stage = { run, hosts, model, project, settingsFiles, commandEnv, ...repositories };
    const followers = hosts.map((host) => follow(run, host));

    await weather(stage, new Faults(run, fleet, database), phase);
    interrupted.throwIfAborted();
    await judgeLeftovers(stage, await hosts[0]!.service.temporal(), orphans);
    await judgeEvents(run, hosts[0]!, followers);
    judgeEvidence(stage, mock.rejections);
    return run;
  } finally {
    over.abort();
    await fleet.stop();
    for (const orphan of orphans()) fleet.signal(orphan, 'SIGKILL');
    for (const host of hosts) await host.dispose(folder);
    await Promise.all([mock.close(), database?.dispose()]);
  }
}

async function weather(stage: Stage, faults: Faults, phase: Phase): Promise<void> {
  const { run } = stage;
  const random = new Random(phase.seed);
  void answerApprovals(stage, random.fork('approver'));
  const load = startLoad(stage, random.fork('load'));
  await faults.inject(phase.faults, random.fork('faults'));
  run.isStormy = false;
  const calmAt = run.seconds();
  await Promise.race([load.ended, sleep(RECOVERY_MS, undefined, { ref: false })]);
  run.count('Seconds', 'until the last fault was over', calmAt);
  run.count('Seconds', 'from then until all work had ended', run.seconds() - calmAt);
  if (!run.signal.aborted) for (const id of load.open) run.report('did not end', id);
}
