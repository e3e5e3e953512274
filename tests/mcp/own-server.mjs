// A server whose tools misbehave on request. `legacy` and `modern` serve stdio; `http` serves the 2026 protocol.
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { serve } from '@hono/node-server';
import { acceptedContent, createMcpHandler, inputRequired, Server } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const [mode] = process.argv.slice(2);
const log = (line) => appendFileSync('log', `${line}\n`);
const say = (text) => ({ content: [{ type: 'text', text }] });
const form = { type: 'object', properties: { word: { type: 'string' } } };
let version = 1;

const handlers = {
  pid: () => say(String(process.pid)),
  env: () => say(JSON.stringify(process.env)),
  key: (_input, { mcpReq }) => say(mcpReq._meta['holdfast/idempotencyKey']),
  fail: () => ({ ...say('no such row'), isError: true }),
  brokenImage: () => ({
    content: [{ type: 'image', mimeType: 'image/png', data: btoa('\x89PNG\r\n\x1a\n') }],
  }),
  crash: () => process.exit(3),
  crashOnce() {
    if (existsSync('crashed')) return say('survived');
    writeFileSync('crashed', '');
    process.exit(3);
  },
  hang: (_input, { mcpReq }) =>
    new Promise(() => mcpReq.signal.addEventListener('abort', () => log('aborted'))),
  async change(_input, _context, server) {
    version += 1;
    await server.sendToolListChanged();
    return say('changed');
  },
  async ask({ message }, { mcpReq }, server) {
    if (mode === 'legacy') {
      const answer = await server.elicitInput({ message, requestedSchema: form });
      return say(answer.content?.word ?? answer.action);
    }
    const answer = acceptedContent(mcpReq.inputResponses, 'q');
    return answer
      ? say(answer.word)
      : inputRequired({ inputRequests: { q: inputRequired.elicit({ message, requestedSchema: form }) } });
  },
};

function create() {
  const server = new Server(
    { name: 'own', version: '1' },
    { capabilities: { tools: { listChanged: true } } },
  );
  server.setRequestHandler('tools/list', ({ params }) => {
    const from = Number(params?.cursor ?? 0);
    const tools = Object.keys(handlers).map((name) => ({
      name,
      description: `Version ${version}`,
      inputSchema: { type: 'object' },
      annotations: { idempotentHint: name === 'crashOnce' },
    }));
    if (from === 0) log('list');
    return {
      tools: tools.slice(from, from + 4),
      ttlMs: 600_000,
      cacheScope: 'private',
      ...(from + 4 < tools.length && { nextCursor: String(from + 4) }),
    };
  });
  server.setRequestHandler('tools/call', ({ params }, context) => {
    log(params.name);
    return handlers[params.name](params.arguments, context, server);
  });
  return server;
}

log('start');
// Like many real servers, it does not end when its input does.
setInterval(() => {}, 1000);
if (mode === 'legacy') await create().connect(new StdioServerTransport());
else if (mode === 'modern') serveStdio(create);
else
  serve({ fetch: createMcpHandler(create).fetch, port: 0, hostname: '127.0.0.1' }, ({ port }) =>
    console.log(`port=${port}`),
  );
