// A TCP proxy on loopback that puts a server at a distance. It keeps order, and many requests can be under way at once.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

export interface Order {
  /** What each round trip takes longer from now on. */
  delayMs?: number;
  /** Resets about this share of the open connections, with whatever is on its way. */
  cutShare?: number;
}

export interface Traffic {
  /** How often a client sent something after it had been answered. Requests that are sent together count once. */
  roundTrips: number;
  answers: number;
  /** How long those were really held, together. */
  heldMs: number;
  mostConnections: number;
}

export interface DelayLine {
  /** The given URL, through the proxy. */
  url: string;
  /** Resolves with the traffic since the last order. Give one at a time. */
  order(order?: Order): Promise<Traffic>;
  close(): void;
}

/** `target` is the URL of a server on 127.0.0.1. */
export async function startDelayLine(target: string): Promise<DelayLine> {
  const url = new URL(target);
  const child = fork(join(import.meta.dirname, 'delay-line-main.ts'), [url.port], {
    execArgv: ['--import', import.meta.resolve('tsx')],
  });
  url.port = String((await once(child, 'message'))[0]);
  return {
    url: url.href,
    async order(order = {}) {
      child.send(order);
      return (await once(child, 'message'))[0] as Traffic;
    },
    close: () => void child.kill(),
  };
}
