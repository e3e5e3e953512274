// Linux only.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';

const MS_A_TICK = 10;

export function describeMachine(): string {
  return `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`;
}

/** The milliseconds for which this machine's cores have been idle, on average. */
export function idleMilliseconds(): number {
  const cores = cpus();
  return cores.reduce((sum, { times }) => sum + times.idle, 0) / cores.length;
}

/** A process may end at any moment. */
function unlessGone<T>(read: () => T, instead: T): T {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return instead;
    throw error;
  }
}

function readProc(pid: number, file: string): string {
  return unlessGone(() => readFileSync(`/proc/${pid}/${file}`, 'utf8'), '');
}

export function commandLineOf(pid: number): string {
  return readProc(pid, 'cmdline').replaceAll('\0', ' ');
}

export function describeProcess(pid: number): string {
  const [state, parent] = readProc(pid, 'stat').split(') ').at(-1)?.split(' ') ?? [];
  return `${pid} (state ${state}, child of ${parent}): ${commandLineOf(pid).slice(0, 300)}`;
}

export function childrenOf(pid: number): number[] {
  return unlessGone(() => readdirSync(`/proc/${pid}/task`), [])
    .flatMap((thread) => readProc(pid, `task/${thread}/children`).split(' '))
    .filter(Boolean)
    .map(Number);
}

/** Each process counts once, also if one root is below another. */
function sumOverTrees(roots: number[], except: number[], measure: (pid: number) => number): number {
  const found = new Set(roots);
  for (const pid of found) for (const child of childrenOf(pid)) if (!except.includes(child)) found.add(child);
  return [...found].reduce((sum, pid) => sum + measure(pid), 0);
}

/** With its children, which for a worker is its launcher. */
export function residentMegabytes(pid: number): number {
  const kilobytes = [pid, ...childrenOf(pid)].map(
    (one) => /^VmRSS:\s+(\d+)/m.exec(readProc(one, 'status'))?.[1],
  );
  return kilobytes.reduce((sum, size) => sum + Number(size ?? 0), 0) / 1024;
}

/** With all their descendants. A page that several processes share counts once. */
export function proportionalMegabytes(roots: number[], except: number[] = []): number {
  const kilobytes = (pid: number): number =>
    Number(/^Pss:\s+(\d+)/m.exec(readProc(pid, 'smaps_rollup'))?.[1] ?? 0);
  return sumOverTrees(roots, except, kilobytes) / 1024;
}

/** From the fields utime, stime, cutime and cstime: the first two are its own, the others its ended children's. */
function cpuOf(pid: number, fields: number): number {
  const ticks =
    readProc(pid, 'stat')
      .split(') ')
      .at(-1)
      ?.split(' ')
      .slice(11, 11 + fields) ?? [];
  return ticks.reduce((sum, count) => sum + Number(count), 0) * MS_A_TICK;
}

export function ownCpuMilliseconds(pids: number[]): number {
  return pids.reduce((sum, pid) => sum + cpuOf(pid, 2), 0);
}

/** With all their descendants, also those that have ended. */
export function cpuMilliseconds(roots: number[]): number {
  return sumOverTrees(roots, [], (pid) => cpuOf(pid, 4));
}

export function bytesUnder(folder: string): number {
  const sizes = readdirSync(folder, { withFileTypes: true }).map((entry) => {
    const path = join(folder, entry.name);
    return unlessGone(() => (entry.isDirectory() ? bytesUnder(path) : statSync(path).size), 0);
  });
  return sizes.reduce((sum, size) => sum + size, 0);
}
