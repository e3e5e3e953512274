import { z } from 'zod';
import { currentTurns, listWaits } from '../../agents/overview.js';
import { fromJson } from '../../store/json.js';
import { agentTypeOf, type Session } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { route, type Route } from '../route.js';
import { next, page, paged } from '../schemas/basics.js';
import { sessionView, type SessionView } from '../schemas/sessions.js';
import { isoTime } from '../views.js';

export const sessionRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/v1/sessions',
    summary: 'List sessions, and what each waits for',
    query: z.object(page),
    response: z.object({ sessions: z.array(sessionView), next }),
    async handle({ store: { db } }, { query: { limit, after = '' } }) {
      const fetched = await db
        .selectFrom('sessions')
        .selectAll()
        .where('id', '>', after)
        .orderBy('id')
        .limit(limit + 1)
        .execute();
      const { rows, ...more } = paged(fetched, limit, ({ id }) => id);
      return { sessions: await viewSessions(db, rows), ...more };
    },
  }),
];

async function viewSessions(db: Db, sessions: Session[]): Promise<SessionView[]> {
  if (sessions.length === 0) return [];
  const turns = await currentTurns(
    db,
    sessions.map(({ id }) => id),
  );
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
      cwd: session.cwd,
      mode: session.mode ?? undefined,
      model: session.model ?? undefined,
      createdAt: isoTime(session.createdAt),
    };
  });
}
