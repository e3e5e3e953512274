// Linux only.
import { readFileSync } from 'node:fs';

/** With its children, which for a worker is its launcher. */
export function residentMegabytes(pid: number): number {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
  const kilobytes = [pid, ...children].map(
    (one) => /^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${one}/status`, 'utf8'))?.[1],
  );
  return kilobytes.reduce((sum, size) => sum + Number(size ?? 0), 0) / 1024;
}
