// The event log as server-sent events. A reader that comes back with Last-Event-ID misses nothing and sees nothing twice.
import { streamSSE } from 'hono/streaming';
import { z } from 'zod';
import { onlyGroups } from '../../approvals/deciders.js';
import { name } from '../../contract/basics.js';
import { ForbiddenError, InputError } from '../../errors/input-error.js';
import { approvalsFor } from '../../store/approvals.js';
import { found } from '../../store/errors.js';
import { readEvents, startOfTail, type EventFilter } from '../../store/events.js';
import { findSession } from '../../store/sessions.js';
import type { Db, Store } from '../../store/store.js';
import { lastSyncedEventId } from '../../store/synced-events.js';
import { eventView, type EventBody, type HoldfastEvent } from '../../store/tables/events.js';
import { topic } from '../../store/topics.js';
import { findTurn, isOpen } from '../../store/turns.js';
import { watchStore } from '../../store/watch.js';
import { requireOwn } from '../access/ownership.js';
import { route, type Route } from '../route.js';
import { streamWatchesOf, WIDE_GAP_MS } from '../stream-watches.js';

const PAGE = 500;
const KEEP_ALIVE_MS = 15_000;

const query = z.object({
  session: name.optional().describe('Only this session and its sub-agents'),
  turn: name
    .optional()
    .describe('Only this turn and the sub-agents of its session; the stream ends with the turn'),
  after: z.coerce.number().int().min(0).default(0).describe('The id of the last event seen'),
  tail: z.coerce.number().int().min(0).optional().describe('Start with only this many of the latest events'),
  types: z.string().max(1000).optional().describe('Only these types, separated by commas'),
  follow: z.stringbool().default(true).describe('False ends the stream at the end of the log'),
});

export const eventRoutes: Route[] = [
  route({
    id: 'streamEvents',
    method: 'GET',
    path: '/v1/events',
    summary: 'Stream the event log',
    agents: 'scoped',
    forGroups: true,
    query,
    streams: { 'text/event-stream': eventView },
    async handle({ store }, { query: { turn: turnId, follow, tail, ...asked }, caller, http, signal }) {
      const { db } = store;
      const groups = onlyGroups(caller);
      if (groups && (turnId ?? asked.session) !== undefined)
        throw new ForbiddenError("A group's token cannot follow a session or a turn, only its own requests.");
      if (turnId !== undefined) await requireOwn(db, caller, 'turn', turnId);
      else if (asked.session !== undefined) await requireOwn(db, caller, 'session', asked.session);
      const turn = turnId === undefined ? undefined : found(await findTurn(db, turnId), 'turn', turnId);
      const sessionId = turn?.sessionId ?? asked.session;
      const session =
        sessionId === undefined ? undefined : found(await findSession(db, sessionId), 'session', sessionId);
      const seen = lastSeen(http.req.header('last-event-id'));
      const types = asked.types?.split(',').map(knownType) ?? (groups && APPROVAL_TYPES);
      const filter: EventFilter = {
        session,
        owner: caller.agent?.owner,
        types: types && [...types, 'turn.finished'],
        after: Math.max(seen ?? asked.after, turn?.eventsAfter ?? 0),
        limit: PAGE,
      };
      const isTail = tail !== undefined && seen === undefined;
      if (isTail) filter.after = await startOfTail(db, filter, tail);
      const wanted = (event: HoldfastEvent): boolean =>
        (!turn || (event.turn ?? turn.id) === turn.id || event.session !== turn.sessionId) &&
        (types?.includes(event.type) ?? true);

      // Otherwise nginx holds events back until its buffer is full.
      http.header('x-accel-buffering', 'no');
      return streamSSE(http, async (stream) => {
        // A reader that is cut off before its first event must not ask for a new tail, and miss what came between.
        if (isTail) await stream.write(`: after ${filter.after}\nid: ${filter.after}\n\n`);
        const sendNew = async (): Promise<true | undefined> => {
          for (let isFull = true; isFull && !signal.aborted;) {
            const events = await nextPage(store, filter);
            const ending = events.findIndex(
              (event) => event.type === 'turn.finished' && event.turn === turn?.id,
            );
            const shown = events.slice(0, ending === -1 ? undefined : ending + 1).filter(wanted);
            const allowed = groups ? await keepOwn(db, shown, groups) : shown;
            if (events.length > 0) await stream.write(allowed.map(frame).join('') || ':\n\n');
            if (ending !== -1) return true;
            isFull = events.length === PAGE;
          }
          return (!signal.aborted && (!follow || (turn && !isOpen(turn)))) || undefined;
        };
        const keepAlive = setInterval(() => void stream.write(':\n\n'), KEEP_ALIVE_MS);
        const hasEnded = await followLog(
          store,
          { ...filter, types, isOfTurn: Boolean(turn) },
          sendNew,
          signal,
        ).finally(() => clearInterval(keepAlive));
        if (hasEnded) await stream.write('event: end\ndata: {}\n\n');
      });
    },
  }),
];

const TYPES: string[] = eventView.options.map(({ shape }) => shape.type.value);
const APPROVAL_TYPES = TYPES.filter((type) => type.startsWith('approval.'));

/** Only the events of requests that name one of the groups. */
async function keepOwn(db: Db, events: HoldfastEvent[], groups: string[]): Promise<HoldfastEvent[]> {
  const ofRequests = events.filter((event) => 'approval' in event);
  const ids = ofRequests.map(({ approval }) => approval);
  const own = new Set(ids.length > 0 ? (await approvalsFor(db, ids, groups)).map(({ id }) => id) : []);
  return ofRequests.filter(({ approval }) => own.has(approval));
}

/** A stream of a misspelt type would stay silent for ever. */
function knownType(type: string): string {
  if (TYPES.includes(type)) return type;
  throw new InputError(
    `\`types\`: there is no event ${JSON.stringify(type)}. The types are ${TYPES.join(', ')}.`,
  );
}

function lastSeen(header: string | undefined): number | undefined {
  if (!header) return undefined;
  if (/^\d{1,15}$/.test(header)) return Number(header);
  throw new InputError('Last-Event-ID must be the id of an event.');
}

/** Calls `sendNew` whenever there may be events for it. True if it says that no more will come, or the session is gone. */
async function followLog(
  store: Store,
  { session, owner, types, isOfTurn }: EventFilter & { isOfTurn: boolean },
  sendNew: () => Promise<true | undefined>,
  signal: AbortSignal,
): Promise<boolean> {
  const watches = streamWatchesOf(store);
  const gone = new AbortController();
  let topics = (types as EventBody['type'][] | undefined)?.map((type) => topic(type)) ?? [topic('event')];
  let stopWatching: (() => void) | undefined;
  if (session) {
    topics = [topic('event', session.id)];
    stopWatching = watches.watchSession({ session: session.id, owner, onGone: () => gone.abort() });
  } else if (owner) {
    topics = [topic('owner', owner)];
    stopWatching = watches.watchOwner(owner);
  }
  try {
    const watch = {
      topics,
      signal: AbortSignal.any([signal, gone.signal]),
      gapMs: isOfTurn ? 0 : WIDE_GAP_MS,
    };
    return (await watchStore(store, sendNew, watch)) ?? gone.signal.aborted;
  } finally {
    stopWatching?.();
  }
}

/** Moves the filter on. */
async function nextPage(store: Store, filter: EventFilter): Promise<HoldfastEvent[]> {
  const head = await lastSyncedEventId(store);
  if (head <= filter.after) return [];
  const events = await readEvents(store.db, { ...filter, upTo: head });
  // What the filter passed over is never scanned again.
  filter.after = Math.max(events.at(-1)?.id ?? filter.after, events.length < PAGE ? head : 0);
  return events;
}

function frame(event: HoldfastEvent): string {
  return `id: ${event.id}\nevent: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}
