import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import type { ElicitRequest } from '../../src/mcp/access.js';
import { listMcpResourcesTool, readMcpResourceTool } from '../../src/mcp/tools/resources.js';
import { scratch } from '../support/scratch.js';
import { listening, node, official, rig } from './rig.js';

const EVERYTHING = official('server-everything');
const everythingOver = (mode: string) =>
  listening(['--import', resolve('tests/mcp/loopback.mjs'), EVERYTHING, mode]);

test('server-everything gives text, images, structured results, progress and resources over stdio', async () => {
  const { tool, session, access } = rig(node(EVERYTHING, 'stdio'));
  const call = async (name: string, input: object) => session.call(await tool(name), input);
  expect((await call('echo', { message: 'hi' })).content).toBe('Echo: hi');
  expect((await call('get-tiny-image', {})).content).toContainEqual(
    expect.objectContaining({ type: 'image' }),
  );
  const weather = await call('get-structured-content', { location: 'Chicago' });
  expect(JSON.parse(weather.content as string)).toEqual(weather.data.structuredContent);

  const updates: unknown[] = [];
  const context = session.context({ progress: (update) => void updates.push(update) });
  await session.call(await tool('trigger-long-running-operation'), { duration: 0.3, steps: 3 }, context);
  expect(updates[0]).toMatchObject({ progress: 1, total: 3 });

  const listed = (
    await session.call(
      listMcpResourcesTool(() => access),
      {},
    )
  ).data;
  expect(listed).toContain('uriTemplate');
  const { server, uri } = JSON.parse(listed.split('\n')[0]!);
  const read = readMcpResourceTool(() => access);
  expect((await session.call(read, { server, uri })).content).toContain(`[Resource ${uri}]\n#`);
  await expect(session.call(read, { server, uri: 'demo://none' })).rejects.toThrow('not found');
  await expect(session.call(read, { server: 'x', uri })).rejects.toThrow('Configured: s');
});

test('over Streamable HTTP, concurrent calls each get their own question', async () => {
  const { call } = rig({ type: 'http', url: `${(await everythingOver('streamableHttp')).origin}/mcp` });
  const names = ['Ada', 'Bob', 'Cyd'];
  const results = await Promise.all(
    names.map((name) =>
      call(
        'trigger-elicitation-request',
        {},
        { elicit: async (_request: ElicitRequest) => ({ action: 'accept', content: { name } }) },
      ),
    ),
  );
  expect(results).toEqual(names.map((name) => expect.stringContaining(`Name: ${name}`)));
});

test.each([
  ['streamableHttp', '/mcp'],
  ['sse', '/sse'],
])('an http entry reaches a %s server, whose death interrupts a call', async (mode, path) => {
  const { child, origin } = await everythingOver(mode);
  const { call } = rig({ type: 'http', url: origin + path });
  expect(await call('echo', { message: 'hi' })).toBe('Echo: hi');
  const running = call(
    'trigger-long-running-operation',
    { duration: 100, steps: 1000 },
    { progress: () => void child.kill('SIGKILL') },
  );
  await expect(running).rejects.toMatchObject({ kind: 'interrupted' });
});

test('server-filesystem writes a file, and its hints decide recovery but grant nothing', async () => {
  const folder = scratch();
  const { tool, session } = rig(node(official('server-filesystem'), folder));
  const path = join(folder, 'a.txt');
  await session.call(await tool('write_file'), { path, content: 'één' });
  expect(readFileSync(path, 'utf8')).toBe('één');
  const read = await tool('read_text_file');
  expect((await session.call(read, { path })).content).toBe('één');
  expect([read.recovery, (await tool('move_file')).recovery]).toEqual(['repeat', 'unknown']);
  expect([read.isReadOnly({ path }), read.checkPermissions({ path }, session.context())]).toEqual([
    false,
    undefined,
  ]);
});
