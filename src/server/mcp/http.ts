// Streamable HTTP. It keeps nothing between requests but the calls in flight, so a restart breaks no client.
import { randomUUID } from 'node:crypto';
import { createMcpHandler, type Server } from '@modelcontextprotocol/server';
import type { HoldfastClient } from '../../client/index.js';
import { InputError } from '../../errors/input-error.js';
import type { Caller } from '../access/caller.js';
import type { Api } from '../route.js';
import { readToolsQuery } from '../tools-query.js';
import { endingFor, giveUp, type Reporter } from './delivery.js';
import type { Scope } from './exchange.js';
import { createMcpServer, type Connection } from './server.js';
import { requestName, sessionFor } from './sessions.js';

const CLIENT_HEADER = 'mcp-session-id';

/** How to end each request that a client of the older protocol has in flight. */
const inFlight = new Map<string, () => void>();

/** Host, Origin and the token have been checked. */
export async function serveMcp(
  api: Api,
  caller: Caller,
  client: HoldfastClient,
  request: Request,
): Promise<Response> {
  const { scope, cancelsOnClose } = readUrl(request.url, caller);
  const reporter: Reporter = { client, tell: (text) => api.log.debug({ session: scope.session }, text) };
  const clientId = request.headers.get(CLIENT_HEADER) ?? randomUUID();
  const connection: Connection = {
    scope,
    origin: scope.session,
    clientId: `${caller.hash} ${clientId}`,
    connect: async () => client,
    tell: reporter.tell,
    // The handler is done once it has handed its answer over, and the connection may break while that is written.
    onCall: (name) => request.signal.addEventListener('abort', () => void giveUp(reporter, name, 'lost')),
  };
  let isLegacy = false;
  const handler = createMcpHandler(
    ({ era }) => {
      isLegacy = era === 'legacy';
      // Since 2026-07-28 a client can only close a request, whether it cancels, times out or dies.
      return isLegacy
        ? legacyServer(connection, reporter)
        : createMcpServer({ ...connection, clientId: randomUUID(), cancelsOnClose });
    },
    {
      maxRequestBodySize: api.tuning.maxRequestBytes,
      onerror: (error) => api.log.debug({ err: error }, 'an MCP request was refused'),
    },
  );
  const response = await handler.fetch(request);
  if (isLegacy) response.headers.set(CLIENT_HEADER, clientId);
  return response;
}

function readUrl(text: string, { agent }: Caller): { scope: Scope; cancelsOnClose: boolean } {
  const url = new URL(text);
  const onClose = url.searchParams.get('onClose') ?? 'continue';
  if (onClose !== 'cancel' && onClose !== 'continue')
    throw new InputError('onClose must be cancel or continue.');
  url.searchParams.delete('onClose');
  const asked = readToolsQuery(url.href);
  if (asked.cwd === undefined && asked.session === undefined)
    throw new InputError('Name the working directory in the address, as in /mcp?cwd=/path/to/project.');
  return {
    scope: { ...asked, session: asked.session ?? sessionFor({ ...asked, owner: agent?.owner }) },
    cancelsOnClose: onClose === 'cancel',
  };
}

/** Here a cancellation is a request of its own. It may come after the answer, or to another replica. */
function legacyServer(connection: Connection, reporter: Reporter): Server {
  const calls: string[] = [];
  const server = createMcpServer({
    ...connection,
    onCall(request) {
      connection.onCall?.(request);
      calls.push(request);
      inFlight.set(request, () => void server.close());
    },
  });
  server.onclose = () => calls.forEach((request) => inFlight.delete(request));
  server.setNotificationHandler('notifications/cancelled', ({ params }) => {
    const request = requestName(connection.clientId, params.requestId);
    inFlight.get(request)?.();
    return giveUp(reporter, request, endingFor(params.reason));
  });
  return server;
}
