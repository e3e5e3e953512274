import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { firing, specific, type Hook } from './firing.js';

async function serve(answer: (response: ServerResponse) => unknown) {
  const requests: { headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      requests.push({ headers: request.headers, body });
      answer(response);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://me:secret@127.0.0.1:${(server.address() as AddressInfo).port}/gate?token=secret`;
  const hook = (more = {}): Hook => ({ handler: { type: 'http', url, ...more } });
  return { hook, requests };
}

test('the event is posted once, however often it is retried, and the body decides', async () => {
  const output = specific('PreToolUse', { permissionDecision: 'ask', permissionDecisionReason: 'sure?' });
  const { hook, requests } = await serve((response) => response.end(JSON.stringify(output)));
  const { fire, inputFor } = firing();
  const outcome = await fire('PreToolUse', [hook()]);
  expect(outcome.opinion).toEqual({ behavior: 'ask', reason: 'sure?' });
  expect(await fire('PreToolUse', [hook()])).toEqual(outcome);
  expect(requests.map(({ body }) => JSON.parse(body))).toEqual([inputFor('PreToolUse')]);
  expect(requests[0]?.headers['content-type']).toBe('application/json');
});

test('only listed variables expand in headers, and never a model key', async () => {
  const { hook, requests } = await serve((response) => response.end());
  const env = { TOKEN: '$OTHER', OTHER: 'other', ANTHROPIC_API_KEY: 'dummy' };
  const headers = { Authorization: 'Bearer ${TOKEN}', 'x-rest': '[$OTHER$ANTHROPIC_API_KEY]' };
  await firing({}, { env }).fire('Stop', [hook({ headers, allowedEnvVars: ['TOKEN', 'ANTHROPIC_API_KEY'] })]);
  expect(requests[0]?.headers).toMatchObject({ authorization: 'Bearer $OTHER', 'x-rest': '[]' });
});

test('a line break in a variable sends nothing, and its value stays out of the log', async () => {
  const { hook, requests } = await serve((response) => response.end());
  const { fire, runs } = firing({}, { env: { TOKEN: 'secret\r\nx-admin: 1' } });
  await fire('Stop', [hook({ headers: { 'x-token': '$TOKEN' }, allowedEnvVars: ['TOKEN'] })]);
  expect([requests, runs[0]?.status]).toEqual([[], 'failed']);
  expect(JSON.stringify(runs)).not.toContain('secret');
});

test.each<[string, (response: ServerResponse) => unknown]>([
  ['answered 500', (response) => response.writeHead(500).end('{"decision": "approve"}')],
  ['redirects are not followed', (response) => response.writeHead(307, { location: '/elsewhere' }).end()],
  ['larger than', (response) => response.end(Buffer.alloc(17 * 1024 * 1024))],
  ['socket hang up', (response) => response.destroy()],
])('"%s" is a failure that gives no opinion and is not tried again', async (problem, answer) => {
  const { hook, requests } = await serve(answer);
  const { fire } = firing();
  await fire('PreToolUse', [hook()]);
  expect(await fire('PreToolUse', [hook()])).toEqual({
    context: [],
    notices: [expect.stringContaining(problem)],
  });
  expect(requests).toHaveLength(1);
});

test('a body that never ends times out', async () => {
  const { hook } = await serve((response) => response.write('{'));
  const { notices } = await firing().fire('Stop', [{ ...hook(), timeoutSeconds: 0.3 }]);
  expect(notices).toEqual([expect.stringContaining('timed out')]);
});

test('a request whose worker died is not sent again, and blocks the call', async () => {
  const { hook } = await serve((response) => response.end());
  const outcome = await firing({}, { once: async () => 'interrupted' }).fire('PreToolUse', [hook()]);
  expect(outcome).toMatchObject({ interrupted: true, opinion: { behavior: 'deny' } });
});
