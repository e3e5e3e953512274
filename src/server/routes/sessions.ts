import { z } from 'zod';
import { listWaits } from '../../agents/overview.js';
import { name, next, order, paged, timedCursor, timedPage } from '../../contract/basics.js';
import { metadataFilter } from '../../contract/metadata.js';
import { sessionDetail, sessionView, type SessionDetail, type SessionView } from '../../contract/sessions.js';
import { NANOS } from '../../models/prices.js';
import { found } from '../../store/errors.js';
import { listHosts } from '../../store/hosts.js';
import { findJob } from '../../store/jobs.js';
import { fromJson } from '../../store/json.js';
import { sessionsPage } from '../../store/lists.js';
import { metadataOfAll } from '../../store/metadata.js';
import { sumUsage } from '../../store/models.js';
import { countChildren } from '../../store/session-trees.js';
import { agentTypeOf, ancestry, findSession, labelOf, type Session } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { currentTurns } from '../../store/turn-lookups.js';
import { findTurn } from '../../store/turns.js';
import { route, type Route } from '../route.js';
import { isoTime } from '../views.js';

export const sessionRoutes: Route[] = [
  route({
    id: 'listSessions',
    method: 'GET',
    path: '/v1/sessions',
    summary: 'List sessions, and what each waits for',
    agents: 'scoped',
    query: z.object({
      ...timedPage,
      order: order.default('id'),
      parent: name.optional().describe('Only those directly below this session'),
      metadata: metadataFilter,
      roots: z.stringbool().default(false).describe('Leave out sub-agents, jobs and their items'),
    }),
    response: z.object({ sessions: z.array(sessionView), next }),
    async handle({ store: { db } }, { query, caller: { agent } }) {
      const fetched = await sessionsPage(db, { ...query, owner: agent?.owner });
      const { rows, ...more } = paged(fetched, query.limit, timedCursor);
      return { sessions: await viewSessions(db, rows), ...more };
    },
  }),
  route({
    id: 'getSession',
    method: 'GET',
    path: '/v1/sessions/:id',
    summary: 'Get a session',
    agents: 'session',
    response: sessionDetail,
    async handle({ store: { db } }, { params: { id } }) {
      const session = found(await findSession(db, id), 'session', id);
      const [view] = (await viewSessions(db, [session])) as [SessionView];
      return detailOf(db, session, view);
    },
  }),
];

async function viewSessions(db: Db, sessions: Session[]): Promise<SessionView[]> {
  if (sessions.length === 0) return [];
  const ids = sessions.map(({ id }) => id);
  const turns = await currentTurns(db, ids);
  const below = await countChildren(db, ids);
  const agents = new Map(below.map(({ parentId, count }) => [parentId, count]));
  const hosts = new Map((await listHosts(db)).map((host) => [host.id, host.name]));
  const metadataOf = await metadataOfAll(db, sessions);
  const waits = await listWaits(
    db,
    [...turns.values()].filter(({ status }) => status === 'running').map(({ id }) => id),
  );
  return sessions.map((session) => {
    const turn = turns.get(session.id);
    const waitingFor = waits.get(turn?.id ?? '') ?? [];
    const outcome = turn?.status === 'queued' || turn?.status === 'running' ? undefined : turn?.status;
    const busy = waitingFor.length > 0 ? 'waiting' : 'running';
    return {
      id: session.id,
      parent: session.parentId ?? undefined,
      label: fromJson(session.label),
      name: session.name ?? undefined,
      agentType: agentTypeOf(session),
      status: turn && !outcome ? busy : 'idle',
      waitingFor,
      outcome,
      turn: turn?.id,
      host: hosts.get(session.host),
      cwd: session.cwd,
      mode: session.mode ?? undefined,
      model: session.model ?? undefined,
      metadata: metadataOf(session),
      agents: agents.get(session.id) ?? 0,
      createdAt: isoTime(session.createdAt),
    };
  });
}

async function detailOf(db: Db, session: Session, view: SessionView): Promise<SessionDetail> {
  const line = await ancestry(db, session);
  const jobs = await Promise.all(line.map(({ id }) => findJob(db, id)));
  const job = jobs.findLast(Boolean)?.id;
  const turn = view.turn === undefined ? undefined : await findTurn(db, view.turn);
  return {
    ...view,
    ancestors: line.slice(0, -1).map((above) => ({ id: above.id, label: labelOf(above) })),
    job,
    workflow: job === session.id ? job : (turn?.itemId ?? turn?.id),
    usage: await usageOf(db, session.id),
  };
}

async function usageOf(db: Db, sessionId: string): Promise<SessionDetail['usage']> {
  const { nanos, requests, unpriced, ...sums } = await sumUsage(db, sessionId);
  const tokens = [sums.inputTokens, sums.outputTokens, sums.cacheReadTokens, sums.cacheWriteTokens];
  return {
    tokens: tokens.reduce<number>((all, count) => all + Number(count), 0),
    cost: Number(requests) > Number(unpriced) ? Number(nanos) / NANOS : undefined,
  };
}
