// The processes of Holdfast, on one host or several, and what they spend.
import { liveRecords, type Part } from '../../src/processes/records.js';
import type { TestService } from '../../tests/support/service.js';
import { cpuMilliseconds, ownCpuMilliseconds } from './processes.js';

/** Milliseconds, by the kind of process. */
export type CpuByPart = Record<string, number>;

export function pidsOf(services: TestService[], ...parts: Part[]): number[] {
  return services.flatMap(({ home }) => liveRecords(home, ...parts)).map(({ identity }) => identity.pid);
}

export function cpuByPart(services: TestService[]): CpuByPart {
  const workers = pidsOf(services, 'worker');
  const worker = ownCpuMilliseconds(workers);
  return {
    worker,
    API: cpuMilliseconds(pidsOf(services, 'api')),
    'launcher and commands': cpuMilliseconds(workers) - worker,
    engine: cpuMilliseconds(pidsOf(services, 'engine')),
  };
}

/** What was spent between two readings, for each of `count` units of work. */
export function cpuSince(before: CpuByPart, after: CpuByPart, count: number): CpuByPart {
  return Object.fromEntries(
    Object.entries(after).map(([part, ms]) => [part, (ms - (before[part] ?? 0)) / count]),
  );
}

export function describeCpu(before: CpuByPart, after: CpuByPart, agents: number): string {
  const parts = Object.entries(cpuSince(before, after, agents)).filter(([, ms]) => ms > 0);
  return `CPU ms an agent: ${parts.map(([part, ms]) => `${part} ${ms.toFixed(0)}`).join(', ')}`;
}
