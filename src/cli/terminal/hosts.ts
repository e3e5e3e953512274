import type { HoldfastClient, HostView } from '../../client/index.js';
import { explainAbsence, roughly } from '../../hosts/labels.js';
import { countOf } from '../../text/count.js';
import { printTable, tell } from './output.js';

const LOOK_EVERY_MS = 3000;

export function printHosts(hosts: HostView[]): void {
  if (hosts.length === 0) return tell('There are no hosts. Start one with "holdfast worker".');
  printTable(
    ['HOST', 'POOL', 'STATUS', 'WORKERS', 'TURNS', 'TASKS'],
    hosts.map(({ name, pool, status, awayMs, workers, turns, tasks }) =>
      [name, pool, status === 'away' ? `away ${roughly(awayMs)}` : status, workers.length, turns, tasks].map(
        String,
      ),
    ),
  );
}

export function describeHost(host: HostView): string {
  const work = `${countOf(host.turns, 'turn')} and ${countOf(host.tasks, 'task')}`;
  if (host.status === 'present') return `${host.name} (pool ${host.pool}) has ${work}.`;
  return explainAbsence(host) + (host.turns + host.tasks > 0 ? ` ${work} wait for it.` : '');
}

/** Says when the host goes away and when it is back, until the function that it returns is called. */
export function watchHost(client: HoldfastClient, name: string, absence: string | undefined): () => void {
  const ended = new AbortController();
  let wasAway = false;
  const report = (now: string | undefined): void => {
    if (wasAway === (now !== undefined)) return;
    wasAway = !wasAway;
    tell(now ? `${now} Nothing is lost: the turn waits for it.` : `Host ${name} is back.`);
  };
  report(absence);
  const timer = setInterval(() => {
    client.hosts.list({}, ended.signal).then(
      (hosts) => {
        const host = hosts.find((one) => one.name === name);
        if (host) report(host.status === 'present' ? undefined : explainAbsence(host));
      },
      // The request that waits for the turn reports an unreachable service.
      () => undefined,
    );
  }, LOOK_EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    ended.abort();
  };
}
