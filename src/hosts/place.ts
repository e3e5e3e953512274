// Which host a session belongs on. It is chosen once, since the session's files and processes cannot follow it.
import { ForbiddenError, InputError } from '../errors/input-error.js';
import type { Service } from '../runtime/service.js';
import { isShared } from '../store/clock.js';
import { ConflictError } from '../store/errors.js';
import { DEFAULT_POOL, findRetiredHost, listHosts, type Host } from '../store/hosts.js';
import { countByHost } from '../store/open-work.js';
import type { Session } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import { explainAbsence } from './labels.js';
import { HostAwayError } from './requests.js';

export interface Wish {
  pool?: string;
  /** A name or an id. */
  host?: string;
}

export interface Candidate extends Pick<Host, 'id' | 'name'> {
  /** Present if there is a choice. */
  openTurns?: number;
}

/** By host: the requests of this process that it has yet to answer. Their turns are not in the store until then. */
const unanswered = new Map<string, number>();

/** The hosts that may have a session. There is at least one, and if it is the only one it may be away. */
export async function candidatesFor(
  { store: { db }, host: own }: Service,
  wish: Wish,
  session?: Pick<Session, 'id' | 'host'>,
): Promise<Candidate[]> {
  if (wish.pool === undefined && wish.host === undefined && !isShared(db))
    return [{ id: session?.host ?? own, name: 'this host' }];
  const hosts = await listHosts(db);
  const wanted = wantedHosts(hosts, wish);
  if (session) return [hostOfSession(hosts, wish, session, wanted)];
  const isUnsaid = wish.pool === undefined && wish.host === undefined;
  const here = (isUnsaid ? hosts : wanted).find(({ id, status }) => id === own && status !== 'retired');
  if (here && isUnsaid) return [here];

  const pool = wish.pool ?? DEFAULT_POOL;
  const usable = wanted.filter(({ status }) => status !== 'retired');
  if (usable.length === 0) {
    const [named] = wish.host === undefined ? [] : wanted;
    throw named ? new ConflictError(explainAbsence(named)) : emptyPool(hosts, pool);
  }
  if (usable.length === 1) return usable;
  const present = usable.filter(({ status }) => status === 'present');
  if (present.length > 0) {
    const open = await countByHost(db, 'turns');
    return present.map(({ id, name }) => ({ id, name, openTurns: open.get(id) ?? 0 }));
  }
  throw new HostAwayError(
    `No host of the pool ${pool} is there. ${usable.map(explainAbsence).join(' ')} To wait for one of them, pass --host NAME.`,
  );
}

/** Those that the wish names, whatever their state. */
function wantedHosts(hosts: Host[], { pool, host }: Wish): Host[] {
  if (host === undefined) return hosts.filter((one) => one.pool === (pool ?? DEFAULT_POOL));
  const named = hosts.find(({ id }) => id === host) ?? hosts.find(({ name }) => name === host);
  if (!named) throw new InputError(`There is no host ${JSON.stringify(host)}. See: holdfast hosts`);
  if (pool !== undefined && named.pool !== pool)
    throw new InputError(`Host ${named.name} is in the pool ${named.pool}, not in ${pool}.`);
  return [named];
}

function emptyPool(hosts: Host[], pool: string): InputError {
  const pools = [...new Set(hosts.filter(({ status }) => status !== 'retired').map((host) => host.pool))];
  const others = pools.length > 0 ? ` There are hosts in: ${pools.sort().join(', ')}.` : '';
  return new InputError(
    `The pool ${JSON.stringify(pool)} has no host.${others} Start one with "holdfast worker --pool NAME".`,
  );
}

/** Call it in the transaction that gives a session more to do, which would otherwise wait for ever. */
export async function refuseIfRetired(db: Db, session: Pick<Session, 'id' | 'host'>): Promise<void> {
  const retired = await findRetiredHost(db, session.host);
  if (retired)
    throw new ConflictError(
      `Session ${session.id} is on host ${retired.name}, which has been retired. Start a new session.`,
    );
}

function hostOfSession(
  hosts: Host[],
  wish: Wish,
  session: Pick<Session, 'id' | 'host'>,
  wanted: Host[],
): Candidate {
  const host = hosts.find(({ id }) => id === session.host) ?? { id: session.host, name: session.host };
  if ((wish.pool ?? wish.host) === undefined || wanted.some(({ id }) => id === host.id)) return host;
  throw new InputError(
    `Session ${session.id} is on host ${host.name}, and stays there. Leave out --host and --pool, or start a new session.`,
  );
}

function leastBusyFirst(hosts: readonly Candidate[], own: string): Candidate[] {
  // Chance breaks ties, or several APIs would all choose the same host.
  const ranked = hosts.map((host) => ({
    host,
    rank: host.id === own ? -1 : (host.openTurns ?? 0) + (unanswered.get(host.id) ?? 0) + Math.random(),
  }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ host }) => host);
}

/**
 * Returns the answer of the least busy host that does not refuse, as one does that lacks the directory.
 * @throws {HostAwayError} if none could be asked.
 */
export async function askInTurn<Answer>(
  service: Service,
  candidates: readonly Candidate[],
  ask: (host: string) => Promise<Answer>,
): Promise<Answer> {
  const refusals = new Map<string, string[]>();
  const absences: string[] = [];
  let Refusal = InputError;
  for (const { id, name } of leastBusyFirst(candidates, service.host)) {
    unanswered.set(id, (unanswered.get(id) ?? 0) + 1);
    try {
      return await ask(id);
    } catch (error) {
      if (!(error instanceof InputError) || (candidates.length === 1 && id === service.host)) throw error;
      if (error instanceof ForbiddenError) Refusal = ForbiddenError;
      if (error instanceof HostAwayError) absences.push(error.message);
      else refusals.set(error.message, [...(refusals.get(error.message) ?? []), name]);
    } finally {
      unanswered.set(id, unanswered.get(id)! - 1);
    }
  }
  const reasons = [...refusals].map(([message, names]) => `On ${names.sort().join(', ')}: ${message}`);
  throw new (reasons.length > 0 ? Refusal : HostAwayError)([...reasons, ...absences].join('\n'));
}
