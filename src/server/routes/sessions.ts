import { z } from 'zod';
import { pendingApprovals } from '../../store/approvals.js';
import { fromJson } from '../../store/json.js';
import type { Session } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { firstOpenTurn } from '../../store/turns.js';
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
      return { sessions: await Promise.all(rows.map((session) => viewSession(db, session))), ...more };
    },
  }),
];

async function viewSession(db: Db, session: Session): Promise<SessionView> {
  const open = await firstOpenTurn(db, session.id);
  const approvals = open ? await pendingApprovals(db, { turnId: open.id }) : [];
  const waitingFor = approvals.map(({ id }) => `approval ${id}`);
  const latest = db
    .selectFrom('turns')
    .select('id')
    .where('sessionId', '=', session.id)
    .orderBy('position', 'desc')
    .limit(1);
  return {
    id: session.id,
    parent: session.parentId ?? undefined,
    label: fromJson(session.label),
    status: open ? (waitingFor.length > 0 ? 'waiting' : 'running') : 'idle',
    waitingFor,
    turn: (open ?? (await latest.executeTakeFirst()))?.id,
    cwd: session.cwd,
    mode: session.mode ?? undefined,
    model: session.model ?? undefined,
    createdAt: isoTime(session.createdAt),
  };
}
