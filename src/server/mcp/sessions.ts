// The names of the sessions that MCP clients work in, and of their requests.
import { randomBytes } from 'node:crypto';
import { digest } from '../../text/ids.js';

const FOR_JOBS = 'mcp-job-';

export function newSession(): string {
  return `mcp-${randomBytes(6).toString('hex')}`;
}

/** HTTP has no connection to tie a session to, so the same directory and flags give the same session. */
export function sessionFor(choices: object): string {
  return `mcp-${digest(JSON.stringify(choices)).slice(0, 12)}`;
}

/** Clients number their requests alike. */
export function requestName(clientId: string, id: string | number | undefined): string {
  return digest(JSON.stringify([clientId, id]));
}

export function jobSessionPrefix(session: string): string {
  return `${FOR_JOBS}${digest(session).slice(0, 12)}-`;
}

/** A session's turns queue, so the call that sees a job to its end has a session of its own. */
export function newJobSession(session: string): string {
  return jobSessionPrefix(session) + randomBytes(6).toString('hex');
}

export function isJobSession(session: string): boolean {
  return session.startsWith(FOR_JOBS);
}
