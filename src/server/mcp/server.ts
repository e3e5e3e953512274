// Holdfast as an MCP server. Both transports go through the typed client, and so through the API's own checks.
import {
  CLIENT_INFO_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type CallToolRequestParams,
  type CallToolResult,
  type Implementation,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { HoldfastClient, ToolsRequest, ToolsView } from '../../client/index.js';
import { installedVersion } from '../../config/installation.js';
import { KEY_META } from '../../mcp/key-meta.js';
import { identify, type ProcessIdentity } from '../../processes/identity.js';
import { Delivery } from './delivery.js';
import type { Offer, Scope } from './exchange.js';
import { offersFrom } from './offers.js';
import { Progress } from './progress.js';
import { failure } from './results.js';
import { requestName } from './sessions.js';

/** What differs between the transports. */
export interface Connection {
  scope: Scope;
  /** The same for a client that comes back, even if its session is not. */
  origin: string;
  /** Tells this client's requests from another's with the same numbers. */
  clientId: string;
  /** Asked only when there is work, so that a handshake starts no service. */
  connect(): Promise<HoldfastClient>;
  /** A request that is closed stops its call. Otherwise only a `notifications/cancelled` does. */
  cancelsOnClose?: boolean;
  onCall?(request: string): void;
  /** For the person who runs the server. */
  tell(text: string): void;
}

const NAME = 'holdfast';
const THIS_PROCESS = identify(process.pid) as ProcessIdentity;

const INSTRUCTIONS = `Calls run one after another in one durable session, which remembers the directory and the files that were read.
A call may wait for a person's approval. Only they can give it, and a denial is final.
A call that times out goes on. Make the same call again, or ask CallResult, to get its result without running it twice. CallCancel stops it.`;

export function createMcpServer(connection: Connection): Server {
  const server = new Server(
    { name: NAME, version: installedVersion() },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  server.setRequestHandler('tools/list', async (_request, context) => {
    if (isHoldfast(server, context)) return { tools: [] };
    const pool = await listCatalog(connection, await connection.connect(), 'fresh');
    return { tools: offersFrom(pool, connection.scope).map(({ definition }) => definition) };
  });
  server.setRequestHandler('tools/call', async ({ params }, context) => {
    if (isHoldfast(server, context)) throw unknownTool(params.name);
    const progress = new Progress(reporter(context), (text) => connection.tell(text));
    try {
      return await answer(params, context, connection, progress);
    } catch (error) {
      if (error instanceof ProtocolError) throw error;
      return failure(error instanceof Error ? error.message : String(error));
    } finally {
      progress.stop();
    }
  });
  return server;
}

async function answer(
  { name, arguments: input = {} }: CallToolRequestParams,
  { mcpReq }: ServerContext,
  connection: Connection,
  progress: Progress,
): Promise<CallToolResult> {
  const { scope, origin } = connection;
  const request = requestName(connection.clientId, mcpReq.id);
  const waiter = { request, session: scope.session, origin, process: THIS_PROCESS, askedAt: Date.now() };
  connection.onCall?.(request);
  const client = await connection.connect();
  const findIn = (pool: ToolsView): Offer | undefined =>
    offersFrom(pool, scope).find(({ definition }) => definition.name === name);
  const pool = await listCatalog(connection, client, 'none');
  const offer = findIn(pool) ?? findIn(await listCatalog(connection, client, 'recent'));
  if (!offer) throw unknownTool(name);
  const { signal } = mcpReq;
  const tell = (text: string): void => connection.tell(text);
  const delivery = new Delivery({ client, tell }, waiter, signal, mcpReq._meta?.[KEY_META]);
  const onAbort = (): void => delivery.fail(connection.cancelsOnClose ? 'cancelled' : 'lost');
  signal.addEventListener('abort', onAbort);
  try {
    const result = await offer.call(input, { client, scope, pool, progress, delivery, tell, signal });
    return await delivery.complete(result);
  } catch (error) {
    if (!signal.aborted) delivery.fail('lost');
    throw error;
  } finally {
    signal.removeEventListener('abort', onAbort);
  }
}

async function listCatalog(
  connection: Connection,
  client: HoldfastClient,
  external: ToolsRequest['external'],
): Promise<ToolsView> {
  const pool = await client.tools.list({ ...connection.scope, external });
  for (const notice of pool.notices) connection.tell(notice);
  return pool;
}

/**
 * A project's `.mcp.json` may name Holdfast for other agents, and Holdfast reads that file too. Listing its pool
 * for itself would list this server again, without end.
 */
function isHoldfast(server: Server, { mcpReq }: ServerContext): boolean {
  const envelope = mcpReq.envelope as Record<string, Implementation | undefined> | undefined;
  return (envelope?.[CLIENT_INFO_META_KEY] ?? server.getClientVersion())?.name === NAME;
}

function reporter({ mcpReq }: ServerContext): (message: string) => void {
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  return (message) => {
    if (progressToken === undefined) return;
    progress += 1;
    // A connection that is gone shows as the request's abort.
    mcpReq
      .notify({ method: 'notifications/progress', params: { progressToken, progress, message } })
      .catch(() => {});
  };
}

function unknownTool(name: string): ProtocolError {
  const message = `There is no tool ${JSON.stringify(name)} here. It may be denied by a rule; see tools/list.`;
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message);
}
