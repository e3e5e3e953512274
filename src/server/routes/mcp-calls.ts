import { z } from 'zod';
import { wait } from '../../contract/basics.js';
import { mcpCallRequest, mcpCallView, mcpDelivery } from '../../contract/mcp-calls.js';
import { limitFlags } from '../access/limits.js';
import { requireOwn, requireOwnOrFree } from '../access/ownership.js';
import { admitTurn } from '../admit.js';
import { identifyCall } from '../mcp/repeats/identity.js';
import { recordDelivery, submitOrAttach, type Accepted } from '../mcp/repeats/record.js';
import { route, type Route } from '../route.js';
import { viewWhenEnded } from './turns.js';

export const mcpCallRoutes: Route[] = [
  route({
    id: 'submitMcpCall',
    method: 'POST',
    path: '/v1/mcp-calls',
    keyed: true,
    summary: "Submit an MCP client's call, unless it repeats one whose result was not delivered",
    agents: 'scoped',
    query: z.object({ wait: wait.describe('Milliseconds to wait for the turn to end') }),
    body: mcpCallRequest,
    response: mcpCallView,
    async handle(api, { body, query, caller, once }) {
      const { call, key: _key, readOnly: _readOnly, waiter, ...scope } = body;
      limitFlags(caller, scope);
      let accepted = await once.earlier<Accepted>();
      if (accepted === undefined) {
        const submission = await admitTurn(api, { ...scope, calls: [call] }, caller);
        const identity = identifyCall(api.tools, caller, body);
        accepted = await once.write(async (tx) => {
          await requireOwnOrFree(tx.db, caller, submission.session);
          return submitOrAttach(tx, caller, identity, waiter, submission);
        });
      }
      const { id, ...how } = accepted;
      return { turn: await viewWhenEnded(api, id, query.wait), ...how };
    },
  }),
  route({
    id: 'reportMcpDelivery',
    method: 'POST',
    path: '/v1/mcp-calls/delivery',
    summary: 'Say whether an MCP client got the result of its call',
    agents: 'scoped',
    body: mcpDelivery,
    response: z.object({}),
    async handle({ store }, { body, caller }) {
      if (body.fetched !== undefined) await requireOwn(store.db, caller, 'turn', body.fetched);
      await store.write((tx) => recordDelivery(tx, caller, body));
      return {};
    },
  }),
];
