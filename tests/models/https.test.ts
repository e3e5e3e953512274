import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { globalAgent } from 'node:https';
import { connect, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { describe, expect, onTestFinished, test } from 'vitest';
import { missing } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { createCertificates } from '../support/tls-front.js';
import { askWith, PROVIDERS, startMock, text } from './setup.js';

describe.skipIf(missing('openssl'))('over HTTPS', () => {
  test.each(PROVIDERS)('%s is asked only once its certificate is trusted', async (provider) => {
    const mock = await startMock([{ text: 'ok' }]);
    const { authority, server } = createCertificates(scratch(), 'model');
    const front = createServer({ cert: readFileSync(server.cert), key: readFileSync(server.key) }, (socket) =>
      pipeline(socket, connect(Number(new URL(mock.url).port), '127.0.0.1'), socket, () => {}),
    );
    await once(front.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => {
      delete globalAgent.options.ca;
      globalAgent.destroy();
      front.close();
    });
    const url = `https://localhost:${(front.address() as AddressInfo).port}`;
    const ask = askWith(provider, { ...mock.env, ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1` });

    await expect(ask()).rejects.toThrow(/certificate/);
    expect(mock.requests).toEqual([]);
    globalAgent.options.ca = readFileSync(authority);
    expect(await ask()).toMatchObject({ content: [text('ok')] });
  });
});
