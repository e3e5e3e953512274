import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { PNG } from '../models/setup.js';
import { bash, read, runningService, write } from '../support/running-service.js';

const world = runningService();
const at = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

test('a loop on the Anthropic SDK gets tools that wait for a person', async () => {
  const cwd = world.service.project();
  const model = world.model([
    { calls: [write('a.txt', 'hello\n'), read('missing.txt'), bash('node -p 6*7')] },
    { text: 'Done.' },
  ]);
  const loop = execa(
    at('node_modules/.bin/tsx'),
    [at('examples/agent-loop/main.ts'), model.split('/')[1]!, 'Go'],
    {
      cwd,
      env: world.service.env,
      extendEnv: false,
    },
  );
  await Promise.race([loop, expect.poll(() => world.client.approvals.list()).toHaveLength(1)]);
  await world.client.approvals.decide((await world.client.approvals.list())[0]!.id, { behavior: 'allow' });
  expect((await loop).stdout).toBe('Done.');
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('hello\n');
  expect(world.requestsTo(model)[1]?.lastResults).toMatchObject([
    { isError: false },
    { isError: true },
    { text: expect.stringContaining('42') },
  ]);
});

test('a loop that starts again, and hands over the same blocks, runs nothing twice', async () => {
  const options = { cwd: world.service.project(), session: 'again', mode: 'bypassPermissions' } as const;
  const blocks = [{ type: 'tool_use', id: 'toolu_1', ...bash('echo x >> log; wc -l < log') }];
  const first = await (await world.client.toolkit(options)).run(blocks);
  expect(await (await world.client.toolkit(options)).run(blocks)).toEqual(first);
  expect(first).toMatchObject([{ tool_use_id: 'toolu_1', is_error: false }]);
  expect(readFileSync(join(options.cwd, 'log'), 'utf8')).toBe('x\n');
});

test('an error holds no image, which the API would refuse, and any other result may', async () => {
  const toolkit = await world.client.toolkit({
    cwd: world.service.project({ 'a.png': Buffer.from(PNG, 'base64') }),
  });
  const batch = { name: 'Batch', input: { calls: [read('a.png'), read('missing')] } };
  const [failed, shown] = await toolkit.run([
    { type: 'tool_use', id: 'toolu_2', ...batch },
    { type: 'tool_use', id: 'toolu_3', ...read('a.png') },
  ]);
  expect(failed).toMatchObject({ is_error: true });
  expect(JSON.stringify(failed)).toContain('An image is left out');
  expect(JSON.stringify(failed)).not.toContain('"type":"image"');
  expect(JSON.stringify(shown)).toContain('"type":"image"');
});
