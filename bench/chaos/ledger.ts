// One file that commands, hooks, the remote, the approver and the faults all append to. Its order is the order of events.
import { appendFileSync, readFileSync } from 'node:fs';

type Effect = 'begin' | 'end' | 'wreck' | 'pre' | 'post' | 'push' | 'open';

export interface Entry {
  /** From 1. */
  line: number;
  atMs: number;
  what: Effect | 'allow' | 'deny' | 'kill' | 'freeze' | 'thaw' | 'cut';
  /** A call's id, a part's branch, or what a fault hit. */
  subject: string;
  pid: number;
}

export class Ledger {
  constructor(readonly path: string) {
    appendFileSync(path, '');
  }

  note(what: Entry['what'], subject: string, pid = process.pid): void {
    appendFileSync(this.path, `${Date.now() / 1000} ${what} ${subject} ${pid}\n`);
  }

  callsBegun(): number {
    return readFileSync(this.path, 'utf8').split(' begin ').length - 1;
  }

  hasBegun(id: string): boolean {
    return readFileSync(this.path, 'utf8').includes(` begin ${id} `);
  }

  entries(): Entry[] {
    const lines = readFileSync(this.path, 'utf8').split('\n').slice(0, -1);
    return lines.map((text, index) => {
      const [seconds = '', what, subject = '', pid] = text.split(' ');
      const atMs = Number(seconds.replace(',', '.')) * 1000;
      return { line: index + 1, atMs, what: what as Entry['what'], subject, pid: Number(pid) };
    });
  }
}
