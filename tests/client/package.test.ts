import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect, HoldfastClient } from '../../src/client/node.js';
import { HOME_TOKEN, startLoneApi } from '../server/lone-api.js';
import { launchChromium } from '../support/chromium.js';
import { noBrowser } from '../support/browser.js';
import { scratch } from '../support/scratch.js';

/** Follows every import, the dynamic ones too, from the package's own export. */
async function bundle(platform: 'node' | 'browser') {
  const root = fileURLToPath(new URL('../..', import.meta.url));
  const stdin = { contents: "export * from 'holdfast/client'", resolveDir: root };
  const format = platform === 'node' ? 'esm' : 'iife';
  const { metafile, outputFiles } = await build({
    stdin,
    platform,
    format,
    globalName: 'holdfast',
    absWorkingDir: root,
    bundle: true,
    metafile: true,
    write: false,
  });
  return { files: Object.keys(metafile.inputs), code: outputFiles[0]!.text };
}

async function serving(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('holdfast/client loads no worker, store or Temporal, and one small package', async () => {
  const { files } = await bundle('node');
  expect(files).toContain('dist/src/client/node.js');
  expect(files.filter((file) => /worker|src\/(store|server|pipeline|tools)\//.test(file))).toEqual([]);
  expect([...new Set(files.flatMap((file) => /node_modules\/([^/]+)/.exec(file)?.[1] ?? []))]).toEqual([
    'eventsource-parser',
  ]);
});

describe.skipIf(noBrowser())('in a browser', () => {
  test('it starts work and reads events, from a page of an allowed origin', async () => {
    const origin = await serving((_request, response) => response.end());
    const [api, browser] = await Promise.all([
      startLoneApi({ HOLDFAST_ALLOWED_ORIGINS: origin }),
      launchChromium(),
    ]);
    onTestFinished(async () => {
      await Promise.all([browser.close(), api.stop()]);
    });
    await api.addHost();
    const page = await browser.newPage();
    await page.goto(origin);
    await page.addScriptTag({ content: (await bundle('browser')).code });
    const seen = await page.evaluate(`(async () => {
      const client = new holdfast.HoldfastClient(${JSON.stringify({ url: api.url, token: HOME_TOKEN })});
      const { session } = await client.turns.submit({ cwd: ${JSON.stringify(api.cwd)}, calls: [{ name: 'Glob', input: {} }] });
      await client.sessions.send(session, 'héllo');
      for await (const event of client.events({ session, types: ['note.sent'] })) return event.excerpt;
    })()`);
    expect(seen).toBe('héllo');
  });
});

test('it sends one key through a lost answer and a rate limit', async () => {
  const keys: unknown[] = [];
  const url = await serving((request, response) => {
    const count = keys.push(request.headers['idempotency-key']);
    if (count === 1) response.destroy();
    else if (count === 2) response.writeHead(429, { 'retry-after': '1' }).end();
    else response.end('{"session": "copy"}');
  });
  expect(await new HoldfastClient({ url, token: 't' }).sessions.fork('s')).toEqual({ session: 'copy' });
  expect(keys).toEqual([expect.any(String), keys[0], keys[0]]);
});

test('connect says what is missing', () => {
  expect(() => connect({ HOLDFAST_HOME: scratch() })).toThrow('Run "holdfast up"');
  expect(() => connect({ HOLDFAST_URL: 'http://127.0.0.1:1' })).toThrow('HOLDFAST_TOKEN');
});
