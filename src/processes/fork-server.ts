// The worker's end of supervisor.pl: one small Perl process, from which each command's supervisor is forked.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { builtFile } from '../config/installation.js';
import { findGuardProgram } from './guard/programs.js';
import { SYSTEM_CALLS } from './guard/system-calls.js';
import type { Ended } from './launcher.js';

export type SupervisorEnd = Pick<Ended, 'failure' | 'exitCode' | 'signal'>;

interface Server {
  socket: Socket;
  listeners: Map<number, (end: SupervisorEnd | undefined) => void>;
}

const SCRIPT = builtFile('src/processes/supervisor.pl');

let current: Server | undefined;
let isUnavailable = process.platform !== 'linux' || !['x64', 'arm64'].includes(process.arch);
let lastId = 0;

/**
 * Resolves when the supervisor has gone, or with nothing if this host has no Perl that can run one.
 * No field may hold a NUL. `supervise` in supervisor.pl names them.
 */
export function forkSupervisor(fields: string[]): Promise<SupervisorEnd | undefined> {
  const server = startForkServer();
  if (!server) return Promise.resolve(undefined);
  const id = (lastId = (lastId + 1) % 2 ** 32);
  const order = Buffer.from(`${'\0'.repeat(8)}${fields.join('\0')}`);
  order.writeUInt32BE(id);
  order.writeUInt32BE(order.length - 8, 4);
  server.socket.write(order);
  return new Promise((resolve) => server.listeners.set(id, resolve));
}

/** It does not keep this process alive, and is replaced if it dies. */
function startForkServer(): Server | undefined {
  if (current || isUnavailable) return current;
  const perl = findGuardProgram('perl', process.env);
  if (!perl) return undefined;
  const child = spawn(perl, [SCRIPT, ...Object.entries(SYSTEM_CALLS).flat().map(String)], {
    cwd: '/',
    env: {},
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
    detached: true,
  });
  const listeners: Server['listeners'] = new Map();
  let isReady = false;
  const lost = (exitCode: number | null): void => {
    if (current?.listeners === listeners) current = undefined;
    isUnavailable ||= !isReady && exitCode !== null && exitCode > 0;
    for (const listener of listeners.values())
      listener(isReady ? { failure: 'the fork server has stopped' } : undefined);
  };
  child.on('error', () => lost(null)).on('close', lost);
  if (child.pid === undefined) return undefined;
  const socket = child.stdio[3] as Socket;
  createInterface(socket)
    .on('line', (line) => {
      isReady = true;
      const [id = 0, status = 0] = line.split(' ').map(Number);
      listeners.get(id)?.(status & 127 ? { signal: `signal ${status & 127}` } : { exitCode: status >> 8 });
      listeners.delete(id);
    })
    // A broken socket shows as the server's end.
    .on('error', () => socket.destroy());
  child.unref();
  socket.unref();
  return (current = { socket, listeners });
}
