import { SdkError } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { createMcpServer, type Connection } from './server.js';

/** Serves one client until it closes standard input. */
export function serveMcpOnStdio(given: Omit<Connection, 'wasCancelled'>, maxBufferSize: number): void {
  const told = new Set<string>();
  const connection: Connection = {
    ...given,
    // A client's own reason is text. Only the end of the connection is an error.
    wasCancelled: ({ signal }) => !(signal.reason instanceof SdkError),
    tell(text) {
      if (!told.has(text)) given.tell(text);
      told.add(text);
    },
  };
  serveStdio(() => createMcpServer(connection), {
    transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize }),
    onerror: (error) => given.tell(error.message),
  });
}
