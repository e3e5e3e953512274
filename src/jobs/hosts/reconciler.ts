// Every worker looks after the jobs of its pool: it joins them, takes over one whose workflow is on a host that has
// gone, and gives up hosts that stay away. So a job rests on no one host.
import type { Tuning } from '../../config/tuning.js';
import type { Service } from '../../runtime/service.js';
import { isShared, storeTime } from '../../store/clock.js';
import { listHosts, type Host } from '../../store/hosts.js';
import { hasItems, OPEN_STATUSES } from '../../store/items.js';
import { membersOf, setMemberState, type Member } from '../../store/job-hosts.js';
import { findJob, isUnderWay, jobWorkflow, updateJob, type Job } from '../../store/jobs.js';
import { queuedItems } from '../../store/merge-queue.js';
import { openJobsInPoolOf } from '../../store/open-work.js';
import { post, wakeJob } from '../../store/outbox.js';
import { updateSession } from '../../store/sessions.js';
import type { Db, Tx } from '../../store/store.js';
import { topic } from '../../store/topics.js';
import { evict } from '../run-item/queue.js';
import { joinJob, mustJoin } from './join.js';
import { takeItemsFrom } from './lose.js';
import { clonedJobs, tidyClone } from './tidy.js';

const EVERY_MS = 1000;
/** With no job to look after. It only makes up for a lost notification that another host has taken one. */
const IDLE_MS = 5000;
const LONGEST_PAUSE_MS = 30_000;

type Duty = (tx: Tx) => Promise<void>;

interface Standing {
  job: Job;
  hosts: Host[];
  members: Omit<Member, 'settings'>[];
}

export class Reconciler {
  /** When the current unbroken run of rounds began. Heartbeats missed while this host was cut off do not count. */
  #watchingSince = performance.now();
  /** By the wall clock, which unlike `performance.now()` goes on while the machine sleeps. */
  #lastRound = Date.now();
  #present = '';
  #timer: NodeJS.Timeout | undefined;
  /** Whether `trigger` was called during the latest round, which may then have missed a job. */
  #wasTriggered = false;
  #idleTimer: NodeJS.Timeout | undefined;
  #isInRound = false;
  #isStopped = false;
  readonly #stopListening: () => void;
  readonly #chores = new Map<string, { notBefore: number; pauseMs: number }>();

  constructor(
    private readonly service: Service,
    private readonly tuning: Tuning,
  ) {
    this.#stopListening = service.store.changeFeed.listen([topic('poolJob')], () => this.trigger());
  }

  /** Starts the periodic rounds. They stop again once no pool job is open. */
  trigger(): void {
    if (this.#isStopped) return;
    this.#wasTriggered = true;
    this.#timer ??= setInterval(() => this.#beginRound(), EVERY_MS).unref();
    if (isShared(this.service.store.db))
      this.#idleTimer ??= setInterval(() => this.#timer ?? this.#beginRound(), IDLE_MS).unref();
  }

  stop(): void {
    this.#isStopped = true;
    this.#stopListening();
    clearInterval(this.#idleTimer);
    this.#rest();
  }

  #beginRound(): void {
    if (this.#isInRound) return;
    this.#isInRound = true;
    void this.#round()
      .catch((error: unknown) =>
        this.service.log.warn({ err: error }, "could not look after the pool's jobs"),
      )
      .finally(() => (this.#isInRound = false));
  }

  #rest(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  async #round(): Promise<void> {
    const { store, host } = this.service;
    this.#wasTriggered = false;
    const jobs = await openJobsInPoolOf(store.db, host);
    if (this.#wasCutOff()) this.#watchingSince = performance.now();
    this.#lastRound = Date.now();
    for (const id of clonedJobs(this.service).filter((it) => !jobs.some((job) => job.id === it)))
      this.#chore(`tidy ${id}`, () =>
        tidyClone(this.service, id).then(() => !clonedJobs(this.service).includes(id)),
      );
    if (jobs.length > 0) {
      this.trigger();
      await this.#lookAfter(jobs);
    } else if (!this.#wasTriggered) this.#rest();
  }

  async #lookAfter(jobs: Job[]): Promise<void> {
    const { store, host } = this.service;
    const hosts = await listHosts(store.db);
    const present = hosts.filter(({ status }) => status === 'present');
    const names = present.map(({ id, pool }) => `${id}/${pool}`).join();
    for (const job of jobs) {
      const members = await membersOf(store.db, job.id);
      const member = members.find((it) => it.host === host);
      if (mustJoin(member?.state)) this.#chore(`join ${job.id}`, () => joinJob(this.service, job));
      if (names !== this.#present && job.host === host) await store.write((tx) => wakeJob(tx, job));
      // Checked first outside a transaction, since there is hardly ever anything to do.
      if ((await this.#duties(store.db, { job, hosts, members })).length > 0)
        await store.write((tx) => this.#doDuties(tx, job.id));
    }
    this.#present = names;
  }

  async #doDuties(tx: Tx, id: string): Promise<void> {
    const job = await findJob(tx.db, id);
    if (!job || !isUnderWay(job)) return;
    const standing = { job, hosts: await listHosts(tx.db), members: await membersOf(tx.db, id) };
    for (const duty of await this.#duties(tx.db, standing)) await duty(tx);
  }

  async #duties(db: Db, { job, hosts: all, members }: Standing): Promise<Duty[]> {
    const hosts = new Map(all.map((host) => [host.id, host]));
    const self = this.service.host;
    if (hosts.get(self)?.status !== 'present') return [];
    const longAgo = (await storeTime(db)) - this.tuning.hostLostMs;
    // If this host has reached the remote all along, the remote is up, and a host that cannot is at fault.
    const isFaultTheirs = members.some(
      (it) => it.host === self && it.state === 'ready' && it.since < longAgo,
    );
    const duties: Duty[] = hosts.get(job.host)?.status === 'present' ? [] : [(tx) => takeOver(tx, job, self)];
    for (const member of members) {
      const host = hosts.get(member.host);
      const name = host?.name ?? member.host;
      if (member.state !== 'lost' && this.#isLost(host)) {
        duties.push(async (tx) => {
          await takeItemsFrom(tx, job, member, `host ${name} was lost`);
          await setMemberState(tx, member, 'lost');
        });
      } else if (member.state === 'cutOff' && member.since < longAgo && isFaultTheirs) {
        if (await hasItems(db, job.id, OPEN_STATUSES, member.host))
          duties.push((tx) => takeItemsFrom(tx, job, member, `host ${name} cannot reach the remote`));
      }
    }
    // The items of a host that is away wait for it, but those behind them in the merge queue need not.
    const stuck = (await queuedItems(db, job.id)).find(
      ({ host }) => hosts.get(host ?? '')?.status !== 'present',
    );
    if (stuck) duties.push((tx) => evict(tx, job.id, stuck.id));
    return duties;
  }

  #isLost(host: Host | undefined): boolean {
    if (!host || host.status === 'retired') return true;
    const watchedMs = this.#wasCutOff() ? 0 : performance.now() - this.#watchingSince;
    return Math.min(host.awayMs, watchedMs) > this.tuning.hostLostMs;
  }

  #wasCutOff(): boolean {
    return Date.now() - this.#lastRound > EVERY_MS + this.tuning.hostAwayMs;
  }

  /** Runs `work` in the background, one per name at a time, with exponential backoff until it returns true. */
  #chore(name: string, work: () => Promise<boolean>): void {
    const { notBefore = 0, pauseMs = EVERY_MS / 2 } = this.#chores.get(name) ?? {};
    if (performance.now() < notBefore) return;
    this.#chores.set(name, { notBefore: Infinity, pauseMs });
    void work()
      .catch((error: unknown) => this.service.log.warn({ err: error, chore: name }, 'it will be tried again'))
      .then((isDone) => {
        const later = {
          notBefore: performance.now() + pauseMs,
          pauseMs: Math.min(2 * pauseMs, LONGEST_PAUSE_MS),
        };
        return isDone ? this.#chores.delete(name) : this.#chores.set(name, later);
      });
  }
}

/** The job's workflow keeps no state, so a new one starts here. The old one ends if it ever runs again. */
async function takeOver(tx: Tx, job: Job, host: string): Promise<void> {
  await post(tx, '', { action: 'wake', id: jobWorkflow(job) });
  await updateJob(tx, job.id, { host });
  await updateSession(tx, job.id, { host });
  await wakeJob(tx, job);
}
