import { Anthropic } from '@anthropic-ai/sdk';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { InputError } from '../../src/config/input-error.js';
import { readEndpoint } from '../../src/models/endpoint.js';
import { parseModelName } from '../../src/models/model-name.js';
import { askWith, PROVIDERS, startMock } from './setup.js';

afterEach(() => vi.unstubAllEnvs());

test.each(['', 'claude', 'anthropic/', 'ollama/qwen', 'openai/a b'])('%j is not a model name', (name) => {
  expect(() => parseModelName(name)).toThrow(InputError);
  expect(() => parseModelName(name)).toThrow('anthropic/NAME');
});

test('a request for a badly named model is invalid', async () => {
  const { env } = await startMock([]);
  await expect(askWith('other', env)()).rejects.toMatchObject({ kind: 'invalid' });
});

describe.each(PROVIDERS)('%s', (provider) => {
  const prefix = provider.toUpperCase();
  const variable = `${prefix}_API_KEY`;

  test("the provider's own API needs a key", () => {
    expect(() => readEndpoint(provider, {})).toThrow(`${variable} is not set`);
  });

  test.each([undefined, 'wrong-secret', 'wrong-secret\nmore'])(
    'the key %j is an auth error that says what to do, whatever process.env holds',
    async (key) => {
      const { env } = await startMock([{ text: 'ok' }]);
      vi.stubEnv(variable, env[variable]);
      vi.stubEnv('ANTHROPIC_AUTH_TOKEN', env[variable]);
      vi.stubEnv(`${prefix}_CUSTOM_HEADERS`, `authorization: Bearer ${env[variable]}`);
      const error = await askWith(provider, { ...env, [variable]: key })().catch((thrown) => thrown);
      expect(error.kind).toBe('auth');
      expect(error.message).toMatch(new RegExp(`worker reads ${variable}.*holdfast up --restart`));
      expect(error.message).not.toContain('wrong-secret');
    },
  );

  test('a key and a URL saved with CRLF and a slash work', async () => {
    const { env } = await startMock([{ text: 'ok' }]);
    const url = `${prefix}_BASE_URL`;
    const ask = askWith(provider, { [variable]: `${env[variable]}\r\n`, [url]: `${env[url]}/\r` });
    expect((await ask()).stop).toBe('done');
  });

  test.each(['localhost:8080', 'http://me:secret@127.0.0.1'])('%s is not a base URL', (url) => {
    expect(() => readEndpoint(provider, { [`${prefix}_BASE_URL`]: url })).toThrow(
      `${prefix}_BASE_URL must be`,
    );
  });
});

test('a local OpenAI-compatible server needs no key, and is sent none', async () => {
  const { env, requests } = await startMock([{ text: 'ok' }], { keyless: true });
  await askWith('openai', { OPENAI_BASE_URL: env.OPENAI_BASE_URL })();
  expect(requests[0].headers.authorization).toBeUndefined();
});

test("a gateway's token is sent as a bearer token", async () => {
  const { env, url, requests } = await startMock([{ text: 'ok' }]);
  await askWith('anthropic', { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: env.ANTHROPIC_API_KEY })();
  expect(requests[0].headers.authorization).toBe(`Bearer ${env.ANTHROPIC_API_KEY}`);
});

test("asks for the version of Anthropic's API that the SDK's types describe", async () => {
  const { env, url, requests } = await startMock([{ text: 'ok' }]);
  await askWith('anthropic', env)();
  const sdk = new Anthropic({ apiKey: 'dummy', baseURL: url });
  const { req } = await sdk.buildRequest({ method: 'post', path: '/v1/messages' });
  expect(requests[0].headers['anthropic-version']).toBe(req.headers.get('anthropic-version'));
});
