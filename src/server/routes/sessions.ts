import { z } from 'zod';
import { next, paged, timedCursor } from '../../contract/basics.js';
import { renameRequest, sessionDetail, sessionsQuery, sessionView } from '../../contract/sessions.js';
import { findExcerpts } from '../../sessions/search.js';
import { found } from '../../store/errors.js';
import { sessionsPage } from '../../store/lists.js';
import { setTitle } from '../../store/search/indexing.js';
import { findSession, getSession } from '../../store/sessions.js';
import { parseSearch } from '../../text/search-terms.js';
import { requireOwn } from '../access/ownership.js';
import { route, type Route } from '../route.js';
import { viewSession, viewSessions } from '../sessions/views.js';

export const sessionRoutes: Route[] = [
  route({
    id: 'listSessions',
    method: 'GET',
    path: '/v1/sessions',
    summary: 'List or search sessions, and see what each waits for',
    agents: 'scoped',
    query: sessionsQuery,
    response: z.object({ sessions: z.array(sessionView), next }),
    async handle({ store: { db } }, { query, caller }) {
      const phrases = parseSearch(query.search ?? '');
      const submitter = query.mine ? caller.name : undefined;
      const fetched = await sessionsPage(db, { ...query, phrases, submitter, owner: caller.agent?.owner });
      const { rows, ...more } = paged(fetched, query.limit, ({ id, createdAt, lastActiveAt }) =>
        timedCursor({ id, createdAt: query.order === 'active' ? lastActiveAt : createdAt }),
      );
      const ids = rows.map(({ id }) => id);
      const excerpts = await findExcerpts(db, ids, phrases);
      const views = await viewSessions(db, rows);
      return { sessions: views.map((view) => ({ ...view, match: excerpts.get(view.id) })), ...more };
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
      return viewSession(db, found(await findSession(db, id), 'session', id));
    },
  }),
  route({
    id: 'renameSession',
    method: 'POST',
    path: '/v1/sessions/:id/title',
    summary: "Change a session's title",
    agents: 'session',
    body: renameRequest,
    response: sessionDetail,
    async handle({ store }, { params: { id }, body: { title }, caller }) {
      const session = await store.write(async (tx) => {
        await requireOwn(tx.db, caller, 'session', id);
        found(await findSession(tx.db, id), 'session', id);
        await setTitle(tx, id, title);
        return getSession(tx.db, id);
      });
      return viewSession(store.db, session);
    },
  }),
];
