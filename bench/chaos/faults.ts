// Kills and freezes processes, in bursts. A steady hail would keep the service down, and then no call is at risk.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from './database.js';
import type { Fleet, Target, Victim } from './fleet.js';
import type { Random } from './random.js';
import type { Run } from './run.js';

/** Nothing moves on any host without the engine or the database, so they are hit least. */
const PROCESS_WEIGHTS = {
  'kill worker': 11,
  'freeze worker': 16,
  'kill launcher': 20,
  'freeze launcher': 12,
  'kill api': 14,
  'freeze api': 12,
  'kill engine': 3,
  'freeze engine': 3,
  'kill supervisor': 4,
};
const DATABASE_WEIGHTS = { 'cut database': 10, 'kill database': 2 };

/** Past the short timeouts of a heartbeat (2 s) and a workflow task (4 s). */
const FREEZE_MS = [4500, 6500] as const;
/** Past PostgreSQL's patience with a silent writer (15 s). */
const LONG_FREEZE_MS = [16_000, 18_000] as const;
const DATABASE_DOWN_MS = [0, 1500] as const;
const BURST = [6, 27] as const;
const GAP_MS = [0, 350] as const;
/** Between two bursts this many calls must begin, and more if the faults would otherwise outnumber the calls. */
const CALLS_BETWEEN = 12;
const PATIENCE_FOR_CALLS_MS = 30_000;

export class Faults {
  readonly #frozen = new Map<number, Promise<void>>();
  #databaseRestart?: Promise<void>;

  constructor(
    private readonly run: Run,
    private readonly fleet: Fleet,
    private readonly database?: Database,
  ) {}

  /** Resolves when the last fault is over. */
  async inject(count: number, random: Random): Promise<void> {
    const { run } = this;
    const { ledger, signal } = run;
    for (let done = 0; done < count && !signal.aborted;) {
      const wanted = Math.max(ledger.callsBegun(), done) + CALLS_BETWEEN;
      const patience = Date.now() + PATIENCE_FOR_CALLS_MS;
      while (ledger.callsBegun() < wanted && Date.now() < patience && !signal.aborted) await sleep(100);
      const last = Math.min(count, done + Math.floor(random.between(...BURST)));
      for (; done < last; done += 1) {
        const dice = random.fork(done);
        await sleep(dice.between(...GAP_MS));
        while (!(await this.#strike(dice)) && !signal.aborted) await sleep(20);
      }
      console.error(`${run.seconds()} s: ${done} faults, ${ledger.callsBegun()} calls in the ledger`);
    }
    await Promise.all([...this.#frozen.values(), this.#databaseRestart]);
  }

  /** False if there was nothing to hit. */
  async #strike(dice: Random): Promise<boolean> {
    const { database } = this;
    const fault = dice.weighted<string>({ ...PROCESS_WEIGHTS, ...(database && DATABASE_WEIGHTS) });
    const [what, target] = fault.split(' ');
    const hasHit =
      database && target === 'database'
        ? await this.#strikeDatabase(database, what as 'cut' | 'kill', dice)
        : this.#strikeProcess(target as Target, what as 'kill' | 'freeze', dice);
    if (hasHit) this.run.count('Faults', fault);
    return hasHit;
  }

  #strikeProcess(target: Target, what: 'kill' | 'freeze', dice: Random): boolean {
    const { run, fleet } = this;
    const candidates = dice.chance(0.1) ? fleet.alive(target) : fleet.ready(target);
    const sparesFrozen = dice.chance(0.8) || what === 'freeze';
    const victim = dice.pick(candidates.filter(({ pid }) => !(sparesFrozen && this.#frozen.has(pid))));
    if (!victim || (what === 'kill' && !fleet.survives(victim))) return false;
    if (!fleet.signal(victim, what === 'kill' ? 'SIGKILL' : 'SIGSTOP')) return false;
    run.ledger.note(what, target, victim.pid);
    run.count('Of the faults, by host', victim.host.name);
    const [least, most] = dice.chance(target === 'worker' ? 0.05 : 0) ? LONG_FREEZE_MS : FREEZE_MS;
    if (what === 'freeze')
      this.#frozen.set(victim.pid, this.#thawLater(target, victim, dice.between(least, most)));
    return true;
  }

  async #thawLater(target: Target, victim: Victim, ms: number): Promise<void> {
    await sleep(ms);
    if (this.fleet.signal(victim, 'SIGCONT')) this.run.ledger.note('thaw', target, victim.pid);
    this.#frozen.delete(victim.pid);
  }

  async #strikeDatabase(database: Database, what: 'cut' | 'kill', dice: Random): Promise<boolean> {
    if (this.#databaseRestart) return false;
    this.run.ledger.note(what, 'database');
    if (what === 'cut') await database.cut(dice.pick([0.3, 1]));
    else {
      this.#databaseRestart = database.crash(dice.between(...DATABASE_DOWN_MS)).then(
        () => (this.#databaseRestart = undefined),
        (error: unknown) => this.run.report('crash', String(error)),
      );
    }
    return true;
  }
}
