// The processes of all hosts. The run starts each host once, as a user would, and from then on only harms and watches it.
import type { Environment } from '../../src/config/home.js';
import { liveRecords, readyRecord, type Part } from '../../src/processes/records.js';
import { identify, isAlive, type ProcessIdentity } from '../../src/processes/identity.js';
import { childrenOf, commandLineOf } from '../support/processes.js';
import { Host, type HostPlan } from './hosts.js';

export type Target = Part | 'launcher';

export interface Victim extends ProcessIdentity {
  host: Host;
}

export interface Ending {
  part: Part;
  victim: Victim;
  wasReady: boolean;
}

export class Fleet {
  /** The first has the engine, which the others take for an outside cluster. */
  readonly hosts: Host[] = [];
  /** What was alive at the last look, by name. */
  readonly #seen = new Map<string, Ending>();
  readonly #killed = new Set<string>();
  #watching?: NodeJS.Timeout;

  constructor(
    private readonly dist: string,
    private readonly onEndByItself: (ending: Ending) => void,
  ) {}

  async start(plans: HostPlan[], shared: Environment, signal: AbortSignal): Promise<void> {
    let cluster: Environment = {};
    for (const [index, plan] of plans.entries()) {
      const host = new Host(`host-${index + 1}-${plan.timeouts}`, plan, this.dist, { ...shared, ...cluster });
      this.hosts.push(host);
      await host.holdfast('up', signal);
      cluster = { TEMPORAL_ADDRESS: readyRecord(host.service.home, 'engine')?.address, ...cluster };
    }
    this.#watching = setInterval(() => this.#look(), 50);
  }

  /** With those that are still starting. */
  alive(target: Target): Victim[] {
    return target === 'launcher' ? launchersOf(this.alive('worker')) : this.#find(target, () => true);
  }

  ready(target: Target): Victim[] {
    return target === 'launcher' ? this.alive(target) : this.#find(target, (isReady) => isReady);
  }

  /**
   * Whether something is left to heal its host without this process. The supervisor starts the other parts, and a
   * worker or the API starts it. The loss of all at once is a reboot, which is for systemd to mend.
   */
  survives(victim: Victim): boolean {
    const healers = (['supervisor', 'worker', 'api'] as const).flatMap((part) => this.ready(part));
    return healers.some(
      (healer) =>
        healer.host === victim.host &&
        healer.pid !== victim.pid &&
        !this.#killed.has(nameOf(healer)) &&
        hasBegun(healer),
    );
  }

  /** False if the process had gone. */
  signal(identity: ProcessIdentity, signal: 'SIGKILL' | 'SIGSTOP' | 'SIGCONT'): boolean {
    if (signal === 'SIGKILL') this.#killed.add(nameOf(identity));
    try {
      return isAlive(identity) && process.kill(identity.pid, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ESRCH') return false;
      throw error;
    }
  }

  /** The engine's host goes last. */
  async stop(): Promise<void> {
    clearInterval(this.#watching);
    await Promise.all(this.hosts.slice(1).map((host) => host.holdfast('down')));
    await this.hosts[0]?.holdfast('down');
  }

  #find(part: Part, matches: (isReady: boolean) => boolean): Victim[] {
    return this.hosts.flatMap((host) =>
      liveRecords(host.service.home, part).flatMap(({ ready, identity }) =>
        matches(ready) ? { ...identity, host } : [],
      ),
    );
  }

  #look(): void {
    for (const [name, ending] of this.#seen) {
      if (isAlive(ending.victim)) continue;
      this.#seen.delete(name);
      if (!this.#killed.has(name)) this.onEndByItself(ending);
    }
    for (const host of this.hosts) {
      for (const { part, identity, ready } of liveRecords(host.service.home))
        this.#seen.set(nameOf(identity), { part, victim: { ...identity, host }, wasReady: ready });
    }
  }
}

/** The process that starts programs, and the one that forks the commands' supervisors. */
export function launchersOf(parents: Victim[]): Victim[] {
  return parents.flatMap(({ pid: parent, host }) =>
    childrenOf(parent)
      .filter((pid) => /launcher|supervisor\.pl/.test(commandLineOf(pid)))
      .flatMap((pid) => identify(pid) ?? [])
      .map((identity) => ({ ...identity, host })),
  );
}

/** A living worker keeps its custom tools' processes warm, each with the shell that ends it if the worker dies. */
export function toolProcessesOf(parents: ProcessIdentity[]): ProcessIdentity[] {
  const below = (pid: number): number[] =>
    childrenOf(pid).filter((child) => commandLineOf(child).includes('service/tool-process.js'));
  return parents
    .flatMap(({ pid }) => below(pid))
    .flatMap((pid) => [pid, ...below(pid)])
    .flatMap((pid) => identify(pid) ?? []);
}

function nameOf({ pid, startedAt }: ProcessIdentity): string {
  return `${pid} ${startedAt}`;
}

/** A part is recorded while it is still a shell that waits for its starter's word, and ends if that starter dies. */
function hasBegun({ pid }: ProcessIdentity): boolean {
  return commandLineOf(pid).startsWith(`${process.execPath} `);
}
