import { randomUUID } from 'node:crypto';
import { isJSONRPCNotification, type RequestId } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import type { HoldfastClient } from '../../client/index.js';
import { endingFor, giveUp } from './delivery.js';
import { createMcpServer, type Connection } from './server.js';
import { requestName } from './sessions.js';

/** Serves one client until it closes standard input. */
export function serveMcpOnStdio(
  given: Pick<Connection, 'scope' | 'origin' | 'connect' | 'tell'>,
  maxBufferSize: number,
): void {
  const clientId = randomUUID();
  const told = new Set<string>();
  let client: HoldfastClient | undefined;
  const tell = (text: string): void => {
    if (!told.has(text)) given.tell(text);
    told.add(text);
  };
  const connection: Connection = {
    ...given,
    clientId,
    tell,
    connect: async () => (client = await given.connect()),
  };
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize });
  serveStdio(() => createMcpServer(connection), { transport, onerror: (error) => given.tell(error.message) });

  // The SDK passes over a cancellation that has crossed its answer, and that answer is as lost as any.
  const receive = transport.onmessage;
  transport.onmessage = (message) => {
    if (client && isJSONRPCNotification(message) && message.method === 'notifications/cancelled') {
      const request = requestName(clientId, message.params?.requestId as RequestId);
      void giveUp({ client, tell }, request, endingFor(message.params?.reason));
    }
    receive?.(message);
  };
}
