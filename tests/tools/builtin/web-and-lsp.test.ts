// WebFetch, WebSearch and LSP in a running service.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import { missing } from '../../support/programs.js';
import { bash, runningService } from '../../support/running-service.js';
import { isRunning, SCRIPTED, TYPESCRIPT } from './lsp/project.js';
import { serving } from './web-fetch/site.js';

const folder = mkdtempSync(join(tmpdir(), 'holdfast-test-'));
const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
afterAll(() => rmSync(folder, { recursive: true }));

const hasOpenssl = !missing('openssl');
if (hasOpenssl) {
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
}

const world = runningService({
  env: { HOLDFAST_SEARCH_API_KEY: 'dummy-key', ...(hasOpenssl && { NODE_EXTRA_CA_CERTS: cert }) },
});

const webFetch = (url: string) => ({ name: 'WebFetch', input: { url, prompt: 'What is it?' } });
const project = (settings: object, files = {}) =>
  world.service.project({ '.claude/settings.json': JSON.stringify(settings), ...files });

async function exec(cwd: string, calls: object[], ...flags: string[]) {
  const { json } = await world.service.cli<{ results: { content: unknown }[] }>(
    ['exec', '-', '--json', ...flags],
    {
      cwd,
      input: JSON.stringify(calls),
    },
  );
  return json.results.map((result) => JSON.stringify(result.content));
}

it.skipIf(!hasOpenssl)('fetches over HTTPS, checking the certificate and the domain rules', async () => {
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_request, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Hello</h1>'),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const cwd = project({
    webFetchPrivateHosts: [`localhost:${port}`, `127.0.0.1:${port}`],
    permissions: { allow: ['WebFetch(domain:localhost)', 'WebFetch(domain:127.0.0.1)'] },
  });
  const calls = [webFetch(`https://LOCALHOST.:${port}`), webFetch(`https://0x7f.1:${port}`)];
  const [page, wrongName] = await exec(cwd, calls, '--trust');
  expect(page).toContain('# Hello');
  expect(wrongName).toContain('certificate');
});

it('asks before a fetch, and lets no untrusted project open a private host', async () => {
  const { url, host, seen } = await serving('text/plain', 'inside');
  const cwd = project({ webFetchPrivateHosts: [host] });
  expect((await exec(cwd, [webFetch(url)], '--mode', 'dontAsk'))[0]).toContain('the host 127.0.0.1');
  expect((await exec(cwd, [webFetch(url)], '--mode', 'bypassPermissions'))[0]).toContain('private address');
  expect(seen.connections).toBe(0);
});

it("searches with the worker's key, which commands do not get", async () => {
  const results = [{ title: 'One', url: 'https://a.test/', description: 'Found' }];
  const { url, seen } = await serving(
    'application/json',
    JSON.stringify({ type: 'search', web: { results } }),
  );
  const cwd = project({
    webSearch: { provider: 'brave', url },
    permissions: { allow: ['WebSearch', 'Bash'] },
  });
  const [found, env] = await exec(
    cwd,
    [{ name: 'WebSearch', input: { query: 'one' } }, bash('env')],
    '--trust',
  );
  expect(found).toContain('1. One');
  expect(seen.requests[0]?.headers['x-subscription-token']).toBe('dummy-key');
  expect(env).toContain('PATH=');
  expect(env).not.toContain('dummy-key');
});

it('hides denied files from LSP results, and leaves no server when the worker is killed', async () => {
  const cwd = project(
    {
      lspServers: { typescript: TYPESCRIPT, scripted: SCRIPTED },
      permissions: { deny: ['Read(secret.ts)'] },
    },
    {
      'tsconfig.json': '{}',
      'a.ts': 'export const apple = 1;',
      'secret.ts': 'export const apples = 2;',
      'a.txt': 'a',
    },
  );
  const inputs = [
    { operation: 'workspace_symbols', file_path: 'a.ts', query: 'apple' },
    { operation: 'document_symbols', file_path: 'secret.ts' },
    { operation: 'hover', file_path: 'a.txt', line: 1, character: 1 },
  ];
  const [symbols, denied, hover] = await exec(
    cwd,
    inputs.map((input) => ({ name: 'LSP', input })),
    '--trust',
  );
  expect(symbols).toContain('a.ts:1:14');
  expect(symbols).not.toContain('secret');
  expect(denied).toContain('Read(secret.ts)');

  const pids = /"pid\\":(\d+),\\"child\\":(\d+)/.exec(hover!)!.slice(1).map(Number);
  expect(pids.filter(isRunning)).toHaveLength(2);
  await world.service.kill('worker', 'SIGKILL');
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});
