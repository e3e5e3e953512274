import { outsideEventRequest, outsideEventView } from '../../contract/outside-events.js';
import { sendOutsideEvent } from '../../lifecycle/outside-events.js';
import { found } from '../../store/errors.js';
import { findSession } from '../../store/sessions.js';
import { route, type Route } from '../route.js';

export const outsideEventRoutes: Route[] = [
  route({
    id: 'sendOutsideEvent',
    method: 'POST',
    path: '/v1/sessions/:id/events',
    keyed: true,
    summary: 'Send an event that a custom tool waits for, or is going to',
    agents: 'session',
    body: outsideEventRequest,
    response: outsideEventView,
    handle: (_api, { params: { id }, body, caller, once }) =>
      once.write(async (tx) => {
        const { rootId } = found(await findSession(tx.db, id), 'session', id);
        return sendOutsideEvent(tx, rootId, { ...body, by: caller.name });
      }),
  }),
];
