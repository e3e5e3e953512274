// Keeps the service whole. This only watches: each repair is a short-lived process of the installed build. So a
// supervisor stays small, and needs no file of its own build once an upgrade has replaced it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment, Home } from '../../config/home.js';
import { builtFile, installedBuild } from '../../config/installation.js';
import { readTuning } from '../../config/tuning.js';
import { findBuildGap } from '../../config/whole-build.js';
import { serviceEnvironment } from '../../engine/launch.js';
import { engineReportsDamage } from '../../engine/storage-fault.js';
import { isAlive } from '../../processes/identity.js';
import { isRecorded, liveRecords, type ProcessRecord } from '../../processes/records.js';
import { servingUrl } from './ensure.js';
import { runsOtherBuild } from './outdated.js';
import { stopProcesses } from './stop.js';
import { wantedTarget, type Target } from './upgrade.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** Each look at a whole service only asks whether its processes live. Every so many, the rest is checked too. */
const LOOK_EVERY_MS = 100;
const LOOKS_PER_CHECK = 20;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
/** A part that starts well and then dies is started again at once, this many times a minute. */
const FREE_REPAIRS = 8;

export function abortOnSignals(): AbortSignal {
  const stopping = new AbortController();
  for (const name of STOP_SIGNALS) process.on(name, () => stopping.abort());
  return stopping.signal;
}

export class Supervisor {
  readonly #env: Environment;
  readonly #workers: number;
  /** Remembered, since their records go with the home. */
  #parts: ProcessRecord[] = [];
  /** The last build that was seen to be whole. */
  #wholeBuild: string | undefined;
  #repairedAt: number[] = [];
  #failures = 0;
  #lastNote = '';

  constructor(
    private readonly home: Home,
    env: Environment,
    private readonly own: ProcessRecord,
    private readonly signal: AbortSignal,
  ) {
    this.#env = serviceEnvironment(home, env);
    this.#workers = readTuning(env).workers;
    this.#wholeBuild = own.build;
  }

  /** Resolves when the signal aborts, or when the home is gone and so are its processes. */
  async run(): Promise<void> {
    while (!this.signal.aborted && isRecorded(this.home, this.own)) {
      try {
        await this.#check();
      } catch (error) {
        if (this.signal.aborted) return;
        this.#failures += 1;
        this.#note(`The service could not be repaired: ${(error as Error).message}`);
        await this.#rest(Math.min(FIRST_PAUSE_MS * 2 ** (this.#failures - 1), LONGEST_PAUSE_MS));
      }
    }
    if (isRecorded(this.home, this.own)) return;
    this.#note(`${this.home.root} was deleted or moved, so the service stops.`);
    await Promise.all(this.#parts.map((part) => stopProcesses([{ ...part, stopsWithinMs: undefined }])));
  }

  async #check(): Promise<void> {
    const target = wantedTarget(this.home);
    const need = this.#findNeed(target);
    if (!need) {
      this.#failures = 0;
      return this.#rest(LOOK_EVERY_MS * LOOKS_PER_CHECK, () =>
        this.#parts.every(({ identity }) => isAlive(identity)),
      );
    }
    const build = installedBuild(target.root);
    const gap = build && build === this.#wholeBuild ? undefined : findBuildGap(target.root);
    if (gap) {
      this.#note(`${need}, but the build in ${target.root} is not whole: ${gap}. Waiting for it.`);
      return this.#rest(LOOK_EVERY_MS * LOOKS_PER_CHECK);
    }
    this.#wholeBuild = build;
    const now = performance.now();
    this.#repairedAt = [...this.#repairedAt.filter((at) => now - at < 60_000), now];
    await this.#rest(FIRST_PAUSE_MS * (this.#repairedAt.length - FREE_REPAIRS));
    this.#note(`${need}; starting it again.`);
    await this.#repair(target);
    this.#lastNote = '';
  }

  #findNeed({ root }: Target): string | undefined {
    const ended = this.#parts.filter(({ identity }) => !isAlive(identity));
    const live = this.#findParts();
    const workers = live.filter(({ part, ready }) => part === 'worker' && ready);
    if (!servingUrl(this.home, live) || workers.length < this.#workers) {
      const names = ended.map(({ part, identity }) => `${part} ${identity.pid}`);
      return `A part of the service stopped${names.length > 0 ? ` (${names.join(', ')})` : ''}`;
    }
    if (live.some((record) => runsOtherBuild(record, root))) return 'The service was upgraded';
    return engineReportsDamage(this.home) ? "The engine's database is damaged" : undefined;
  }

  #findParts(): ProcessRecord[] {
    const recorded = liveRecords(this.home, 'engine', 'worker', 'api');
    const unrecorded = this.#parts.filter(
      ({ identity }) => !recorded.some((record) => record.identity.pid === identity.pid) && isAlive(identity),
    );
    return (this.#parts = [...recorded, ...unrecorded]);
  }

  async #repair({ root, node }: Target): Promise<void> {
    if (this.signal.aborted || !isRecorded(this.home, this.own)) return;
    const child = spawn(node, [builtFile('src/cli/service/repair-main.js', root), String(process.pid)], {
      cwd: '/',
      env: this.#env,
      stdio: ['ignore', 'ignore', 'inherit'],
      signal: this.signal,
    });
    // What it launches must be known here, should the home go before it is done.
    const watching = setInterval(() => {
      if (isRecorded(this.home, this.own)) this.#findParts();
      else child.kill();
    }, LOOK_EVERY_MS);
    const [exitCode, signal] = await once(child, 'exit').finally(() => clearInterval(watching));
    if (exitCode !== 0) throw new Error(`the attempt ended with ${signal ?? `exit code ${exitCode}`}`);
  }

  /** Cut short by the signal, by the loss of the home, or when `isCalm` fails. */
  async #rest(ms: number, isCalm: () => boolean = () => true): Promise<void> {
    for (let left = ms; left > 0 && isRecorded(this.home, this.own) && isCalm(); left -= LOOK_EVERY_MS) {
      if (await sleep(Math.min(left, LOOK_EVERY_MS), false, { signal: this.signal }).catch(() => true))
        return;
    }
  }

  /** By `console`, which survives a full disk. */
  #note(text: string): void {
    if (text !== this.#lastNote) console.error(`${new Date().toISOString()} ${text}`);
    this.#lastNote = text;
  }
}
