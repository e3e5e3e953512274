import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { HoldfastClient, TurnStoppedError, type ToolkitOptions } from '../../src/client/index.js';
import { PNG } from '../models/setup.js';
import { startReceiver } from '../support/receiver.js';
import { bash, read, runningService, untilFile, write } from '../support/running-service.js';

const world = runningService();
const ROOT = join(import.meta.dirname, '../..');
const COUNT = 'echo x >> log; wc -l < log';

const use = (call: object, id = 'call_0') => [{ type: 'tool_use', id, ...call }];
const chatCall = ({ name, input }: { name: string; input: object }, id = 'call_0') => ({
  type: 'function',
  id,
  function: { name, arguments: JSON.stringify(input) },
});
const textOf = ([first]: object[]) => (first as { content: string }).content.trim();

let sessions = 0;
/** Each `open` is a toolkit as a new process would have it. */
function conversation(given: ToolkitOptions = {}, files: Record<string, string | Buffer> = {}) {
  const cwd = world.service.project(files);
  const session = `conversation-${sessions++}`;
  const notices: string[] = [];
  const onNotice = (text: string) => notices.push(text);
  const open = (more: ToolkitOptions = {}) =>
    world.client.toolkit({ cwd, session, mode: 'bypassPermissions', onNotice, ...given, ...more });
  return { cwd, session, notices, open, has: (file: string) => existsSync(join(cwd, file)) };
}

describe('the documented loop', () => {
  const source = readFileSync(join(ROOT, 'examples/agent-loop/main.ts'), 'utf8');

  async function program(contents: string) {
    const outfile = join(world.service.project(), 'loop.mjs');
    const stdin = { contents, loader: 'ts', resolveDir: ROOT } as const;
    await build({ stdin, outfile, bundle: true, platform: 'node', format: 'esm' });
    return (cwd: string, model: string, env: object = {}) =>
      execa(process.execPath, [outfile, model.split('/')[1]!, 'Go', 'saved.json'], {
        cwd,
        env: { ...world.service.env, ...env },
        extendEnv: false,
        reject: false,
      });
  }

  test('is the example', () => {
    const [, first] = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/toolkit.md'), 'utf8'))!;
    expect(source).toContain(first);
  });

  test('gets tools that wait for a person', async () => {
    const cwd = world.service.project();
    const model = world.model([
      { calls: [write('a.txt', 'hello\n'), read('missing.txt'), bash('node -p 6*7')] },
      { text: 'Done.' },
    ]);
    const loop = (await program(source))(cwd, model);
    await Promise.race([loop, expect.poll(() => world.client.approvals.list()).toHaveLength(1)]);
    await world.client.approvals.decide((await world.client.approvals.list())[0]!.id, { behavior: 'allow' });
    expect(await loop).toMatchObject({ stdout: 'Done.', stderr: '' });
    expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('hello\n');
    expect(world.requestsTo(model)[1]?.lastResults).toMatchObject([
      { isError: false },
      { isError: true },
      { text: expect.stringContaining('42') },
    ]);
  });

  test('survives kill -9 in mid-command and after every line', async () => {
    let lines = 0;
    const start = source.indexOf('async function save');
    const mortal = source
      .slice(start)
      .replace(/^ +\S.*;( \/\/.*)?$/gm, (line) => `${line}\ndie(${lines++});`)
      .replace('acceptEdits', 'bypassPermissions');
    // It dies at its second visit to a line, so that each process also takes the conversation further.
    const die = `let visits = 0;
      const die = (line) => String(line) === process.env.LINE && ++visits === 2 && process.kill(process.pid, 'SIGKILL');`;
    const run = await program(source.slice(0, start) + die + mortal);
    const cwd = world.service.project();
    let isDone = false;
    const command = bash(`${COUNT}; ${untilFile('go')}`);
    const model = world.model(() => (isDone ? { text: 'Done.' } : { calls: [command] }));

    const first = run(cwd, model);
    await Promise.race([first, expect.poll(() => existsSync(join(cwd, 'log'))).toBe(true)]);
    first.kill('SIGKILL');
    expect(await first).toMatchObject({ signal: 'SIGKILL' });
    writeFileSync(join(cwd, 'go'), '');
    expect(lines).toBeGreaterThan(10);
    for (let line = 0; line < lines; line++)
      expect(await run(cwd, model, { LINE: String(line) })).toMatchObject({ signal: 'SIGKILL', stderr: '' });
    isDone = true;
    expect(await run(cwd, model)).toMatchObject({ stdout: 'Done.', stderr: '' });

    const { messages } = JSON.parse(readFileSync(join(cwd, 'saved.json'), 'utf8'));
    const results = messages.slice(1).filter(({ role }: { role: string }) => role === 'user');
    const counts = results.map(({ content }: { content: object[] }) => Number(textOf(content)));
    expect(counts.length).toBeGreaterThan(lines);
    expect(counts).toEqual(counts.map((_: number, index: number) => index + 1));
    expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('x\n'.repeat(counts.length));
  });
});

describe('a repeat or a new response', () => {
  test('a key tells them apart, whatever a database does to the order of fields', async () => {
    const { open, notices } = conversation();
    const run = async (key: number, input: object) =>
      textOf(await (await open()).run(use({ name: 'Bash', input }), { key }));
    expect(await run(1, { command: COUNT, description: 'Count' })).toBe('1');
    expect(await run(3, { command: COUNT, description: 'Count' })).toBe('2');
    expect(await run(1, { description: 'Count', command: COUNT })).toBe('1');
    expect(await run(1, { command: COUNT })).toBe('3');
    expect(notices).toEqual([]);
  });

  test("so does a random id, the call's or the response's", async () => {
    const tools = await conversation().open();
    const blocks = () => use(bash(COUNT), 'toolu_01A09q90qw90lq917835lq9');
    const whole = (id: string) => ({ id, role: 'assistant', content: use(bash(COUNT)) });
    const [one, other] = ['msg_013Zva2CMHLNnXjNJJKqJ2EF', '0b8f2c1e-77aa-4c0d-9d3e-5a1b2c3d4e5f'];
    const texts = [];
    for (const response of [blocks(), whole(one), whole(other), blocks(), whole(one)])
      texts.push(textOf(await tools.run(response)));
    expect(texts).toEqual(['1', '2', '3', '1', '2']);
  });

  test('without either, an id runs again once its results were returned, and a restart repeats nothing', async () => {
    const { open, notices } = conversation();
    const tools = await open();
    const first = use(bash(COUNT));
    expect(textOf(await tools.run(first))).toBe('1');
    expect(textOf(await tools.run(use(bash(COUNT))))).toBe('2');
    expect(textOf(await tools.run(first))).toBe('1');
    expect(textOf(await tools.run(use(bash(COUNT))))).toBe('3');
    const restarted = await open();
    expect(textOf(await restarted.run(use(bash(COUNT))))).toBe('3');
    expect(notices).toEqual([expect.stringContaining('give each response a `key`')]);
    expect(textOf(await restarted.run(use(bash('echo other'))))).toBe('other');
    expect(textOf(await (await open()).run(use(bash(COUNT))))).toBe('4');
  });

  test('a restart finds each of several responses that were under way', async () => {
    const { open, cwd } = conversation();
    const handOver = async () => {
      const tools = await open();
      const one = await tools.run(use(bash(untilFile('go'))), { wait: false });
      return [one!, (await tools.run(use(bash(COUNT)), { wait: false }))!];
    };
    const [before, after] = [await handOver(), await handOver()];
    writeFileSync(join(cwd, 'go'), '');
    expect(after.map(({ turn }) => turn)).toEqual(before.map(({ turn }) => turn));
    expect(textOf(await after[1]!.result())).toBe('1');
  });

  test('a turn that an older client began is found', async () => {
    const { open, cwd, session } = conversation();
    const calls = use(bash(COUNT), 'toolu_01A09q90qw90lq917835lq9');
    await world.turn({ cwd, session, calls, key: `${calls[0]!.id} ${session}`, mode: 'bypassPermissions' });
    expect(textOf(await (await open()).run(calls))).toBe('1');
  });
});

describe('the three APIs', () => {
  const files = { 'a.png': Buffer.from(PNG, 'base64'), 'a.txt': 'hello\n' };
  const calls = [read('a.png'), read('missing'), { ...read(''), rawInput: '{"file_pa' }];
  const openai = () =>
    new OpenAI({ baseURL: world.mock.env.OPENAI_BASE_URL, apiKey: world.mock.env.OPENAI_API_KEY });
  const outcomes = [{ isError: false }, { isError: true }, { isError: true }];
  const url = expect.stringMatching(/^data:image\/png;base64,./);

  test('Chat Completions takes the definitions and the reply, with its image', async () => {
    const tools = await conversation({}, files).open();
    const model = world.model([{ calls }, { text: 'Done.' }], 'openai');
    const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: 'user', content: 'Go' }];
    const request = { model: model.split('/')[1]!, messages, tools: tools.definitionsFor('chat') };
    const completion = await openai().chat.completions.stream(request).finalChatCompletion();
    const { tool_calls } = completion.choices[0]!.message;
    messages.push({ role: 'assistant', tool_calls }, ...(await tools.run(completion)));
    expect(await tools.run(await openai().chat.completions.stream(request).finalChatCompletion())).toEqual(
      [],
    );
    expect(world.requestsTo(model)[1]!.lastResults).toMatchObject(outcomes);
    expect(messages.at(-1)).toMatchObject({ role: 'user', content: [{}, { image_url: { url } }] });
  });

  test('so does Responses, in strict mode', async () => {
    const tools = await conversation({}, files).open();
    const definitions = tools.definitionsFor('responses', { strict: true });
    const { parameters, strict } = definitions.find(({ name }) => name === 'Read')!;
    const nulls = Object.fromEntries((parameters.required as string[]).map((field) => [field, null]));
    expect({ strict, nulls }).toMatchObject({ strict: true, nulls: { offset: null } });
    const filled = { name: 'Read', input: { ...nulls, file_path: 'a.txt' } };
    const model = world.model([{ calls: [...calls, filled] }, { text: 'Done.' }], 'openai');
    const input: OpenAI.Responses.ResponseInput = [{ role: 'user', content: 'Go' }];
    const ask = async () => {
      const request = { model: model.split('/')[1]!, input, tools: definitions, stream: true } as const;
      let last;
      for await (const event of await openai().responses.create(request)) last = event;
      return (last as OpenAI.Responses.ResponseCompletedEvent).response;
    };
    const response = await ask();
    const reply = await tools.run(response);
    input.push(...(response.output as typeof input), ...reply);
    expect(await tools.run(await ask())).toEqual([]);
    expect(world.requestsTo(model)[1]!.lastResults).toMatchObject([
      ...outcomes,
      { isError: false, text: expect.stringContaining('hello') },
    ]);
    expect(reply[0]).toMatchObject({
      output: expect.arrayContaining([{ type: 'input_image', image_url: url, detail: 'auto' }]),
    });
    expect(tools.definitionsFor('responses')[0]!.strict).toBe(false);
    expect(() => tools.definitionsFor('gemini' as never)).toThrow('got "gemini"');
  });

  test("an error's image follows the results, since Anthropic refuses it there", async () => {
    const tools = await conversation({}, files).open();
    const batch = { name: 'Batch', input: { calls: [read('a.png'), read('missing')] } };
    const [failed, shown, ...after] = await tools.run([...use(batch, 'a'), ...use(read('a.png'), 'b')]);
    expect(failed).toMatchObject({ is_error: true });
    expect(JSON.stringify(failed)).not.toContain('"type":"image"');
    expect(JSON.stringify(shown)).toContain('"type":"image"');
    expect(after).toMatchObject([{ type: 'text' }, { type: 'image' }]);
  });

  test('a call that was cut off does not run', async () => {
    const { open, has } = conversation();
    const content = [...use(write('whole', ''), 'a'), ...use(write('half', 'Once upon'), 'b')];
    const message = { role: 'assistant', stop_reason: 'max_tokens', content };
    expect(await (await open()).run(message)).toMatchObject([{ is_error: false }, { is_error: true }]);
    expect([has('whole'), has('half')]).toEqual([true, false]);
  });
});

describe('a handle', () => {
  test('tells of each request, and a webhook brings another process back to its results', async () => {
    const receiver = await startReceiver();
    const webhook = await world.client.webhooks.add({ url: receiver.url, events: ['turn.finished'] });
    onTestFinished(() => world.client.webhooks.remove(webhook.id).then(() => receiver.close()));
    const tools = await conversation({ mode: 'default', metadata: { order: '7' } }).open();
    expect(await tools.run([], { wait: false })).toBeUndefined();
    const calls = [chatCall(bash('node -p 6*7'), 'a'), chatCall(bash('node -p 7*7'), 'b')];
    const asking = await (await tools.run(calls, { wait: false }))!.wait();
    expect(asking).toMatchObject({ status: 'running', approvals: [{ call: 'a', metadata: { order: '7' } }] });
    const next = asking.wait({ ignore: [asking.approvals[0]!.id] });
    await world.client.approvals.decide(asking.approvals[0]!.id, { behavior: 'allow' });
    const { approvals } = await next;
    expect(approvals).toMatchObject([{ call: 'b' }]);
    await world.client.approvals.decide(approvals[0]!.id, { behavior: 'deny' });
    expect(await asking.wait()).toMatchObject({ status: 'completed', approvals: [] });

    await expect.poll(() => receiver.bodies()).toHaveLength(1);
    const { session, turn } = receiver.bodies()[0].data;
    const ended = await (await world.client.toolkit({ session })).resume(turn);
    expect(await ended.result()).toEqual([
      { role: 'tool', tool_call_id: 'a', content: expect.stringContaining('42') },
      { role: 'tool', tool_call_id: 'b', content: expect.stringMatching(/^Error: /) },
    ]);
  });

  test('cancels, which an aborted wait does not, and a signal that is aborted already starts nothing', async () => {
    const { open, has, session } = conversation();
    const tools = await open();
    const blocks = use(bash(`touch begun; ${untilFile('never')}`));
    await expect(tools.run(blocks, AbortSignal.abort(new Error('Gone')))).rejects.toThrow('Gone');
    await expect(world.client.sessions.get(session)).rejects.toMatchObject({ code: 'not_found' });

    const stop = new AbortController();
    const waiting = tools.run(blocks, { signal: stop.signal });
    await expect.poll(() => has('begun')).toBe(true);
    stop.abort(new Error('Enough'));
    await expect(waiting).rejects.toThrow('Enough');
    const pending = (await tools.run(blocks, { wait: false }))!;
    expect((await world.client.tools.calls({ session })).calls).toMatchObject([{ status: 'running' }]);
    const cancelled = await pending.cancel();
    expect(cancelled.status).toBe('cancelled');
    expect(await cancelled.result()).toMatchObject([{ tool_use_id: 'call_0', is_error: true }]);
  });
});

test('run waits for a service that is away, unless it is not to wait', async () => {
  const endpoint = await world.service.endpoint();
  let isAway = false;
  const relocate = () => (isAway ? undefined : endpoint.url);
  const client = new HoldfastClient({ ...endpoint, relocate, onAway: () => (isAway = false) });
  const tools = await client.toolkit({ cwd: world.service.project() });
  isAway = true;
  await expect(tools.run(use(bash('echo a')), { wait: false })).rejects.toMatchObject({
    code: 'unreachable',
  });
  expect(textOf(await tools.run(use(bash('echo a'))))).toBe('a');
});

test('a bad key is refused, and arguments that nest without end fail only their call', async () => {
  const tools = await conversation().open();
  for (const key of ['', 'k'.repeat(201), {} as string])
    await expect(tools.run(use(bash('true')), { key })).rejects.toThrow('key');
  const deep = `{"file_path":${'['.repeat(20_000)}${']'.repeat(20_000)}}`;
  const calls = [
    { ...chatCall(read('')), function: { name: 'Read', arguments: deep } },
    chatCall(bash('echo a'), 'b'),
  ];
  expect(await tools.run(calls)).toMatchObject([
    { content: expect.stringMatching(/^Error: /) },
    { content: expect.stringMatching(/^a/) },
  ]);
});

describe('a change of mode', () => {
  test('to plan mode holds through a restart, until another mode is named', async () => {
    const { open, has } = conversation({ mode: 'acceptEdits' });
    await (await open()).run(use({ name: 'EnterPlanMode', input: {} }));
    const asking = await (await (await open()).run(use(write('a', '')), { wait: false }))!.wait();
    expect(asking.approvals).toMatchObject([{ reason: expect.stringContaining('plan mode') }]);
    await asking.cancel();
    expect(has('a')).toBe(false);
    await (await open({ mode: 'bypassPermissions' })).run(use(write('b', '')));
    expect(has('b')).toBe(true);
    expect(await (await open({ mode: 'dontAsk' })).run(use(write('c', '')))).toMatchObject([
      { is_error: true },
    ]);
  });

  test('by an approved plan holds', async () => {
    const { open, has } = conversation({ mode: 'plan' });
    const tools = await open();
    const pending = await tools.run(use({ name: 'ExitPlanMode', input: { plan: 'Write a.' } }), {
      wait: false,
    });
    const { approvals } = await pending!.wait();
    await world.client.approvals.decide(approvals[0]!.id, { behavior: 'allow', mode: 'acceptEdits' });
    await pending!.result();
    await tools.run(use(write('a', '')));
    expect(has('a')).toBe(true);
  });
});

describe('the caller is told', () => {
  function withSettings(settings: object, files: Record<string, string> = {}) {
    const folder = world.service.project({ 'settings.json': JSON.stringify(settings), ...files });
    const settingsFile = join(folder, 'settings.json');
    return { ...conversation({ settingsFile }), settingsFile };
  }
  const says = (output: object) => [
    { hooks: [{ type: 'command', command: `echo '${JSON.stringify(output)}'` }] },
  ];
  const STOP = says({ continue: false, stopReason: 'Budget spent' });

  test("of a hook's stop, by an error that answers every call", async () => {
    const { open, has } = withSettings({ hooks: { PostToolUse: STOP } });
    const calls = [chatCall(write('a', ''), 'a'), chatCall(write('b', ''), 'b')];
    const error = await (await open()).run(calls).catch((thrown: unknown) => thrown);
    expect(error).toBeInstanceOf(TurnStoppedError);
    expect(error).toMatchObject({
      code: 'stopped',
      message: expect.stringContaining('Budget spent'),
      reply: [{ tool_call_id: 'a' }, { tool_call_id: 'b' }],
    });
    expect([has('a'), has('b')]).toEqual([true, false]);
  });

  test("of a turn that could not start, whose calls run once it can, with a hook's words after them", async () => {
    const { open, settingsFile } = withSettings({ hooks: { SessionStart: STOP } });
    const tools = await open();
    const calls = [chatCall(bash(COUNT))];
    await expect(tools.run(calls, { key: 1 })).rejects.toMatchObject({ code: 'turn_failed' });
    const hookSpecificOutput = { hookEventName: 'PostToolUse', additionalContext: 'Mind the gap' };
    writeFileSync(settingsFile, JSON.stringify({ hooks: { PostToolUse: says({ hookSpecificOutput }) } }));
    for (const toolkit of [tools, await open()])
      expect(await toolkit.run(calls, { key: 1 })).toMatchObject([
        { role: 'tool', content: expect.stringMatching(/^1\s*$/) },
        { role: 'user', content: expect.stringContaining('Mind the gap') },
      ]);
  });

  test('of an invalid rule and a module that does not load, once, and by default', async () => {
    const module = join(world.service.project({ 'broken.mjs': 'throw new Error("no luck")' }), 'broken.mjs');
    const { open } = withSettings({ permissions: { deny: ['Bash(rm) x'] }, customTools: [module] });
    const warn = vi.spyOn(console, 'warn').mockReturnValue();
    onTestFinished(() => warn.mockRestore());
    const tools = await open({ onNotice: undefined, trust: true });
    await tools.run(use(bash('true')));
    const told = warn.mock.calls.flat();
    expect(told.filter((text) => text.includes('Bash(rm) x'))).toHaveLength(1);
    expect(told.filter((text) => text.includes('no luck'))).toHaveLength(1);
  });
});
