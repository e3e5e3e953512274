import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { AIMessage, RemoveMessage } from '@langchain/core/messages';
import {
  Command,
  MemorySaver,
  MessagesAnnotation,
  REMOVE_ALL_MESSAGES,
  StateGraph,
} from '@langchain/langgraph';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import { RunContext } from '@openai/agents';
import { generateText, stepCountIs } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import * as aiSdk from 'holdfast/ai-sdk';
import { HoldfastClient } from 'holdfast/client';
import * as langchain from 'holdfast/langchain';
import * as openaiAgents from 'holdfast/openai-agents';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { png } from '../support/files-to-attach.js';
import { MOCK_KEY, type MockCall, type Script } from '../support/mock-model/index.js';
import { bash, read, runningService, untilFile, write } from '../support/running-service.js';
import { REASON, type Answer, type Setup } from './agents/agent.js';
import { step as aiSdkStep } from './agents/ai-sdk.js';
import { step as langchainStep } from './agents/langchain.js';
import { step as openaiAgentsStep } from './agents/openai-agents.js';

const world = runningService();
/** Of the built package, as the adapters are. */
let client: HoldfastClient;
beforeAll(async () => {
  client = new HoldfastClient(await world.service.endpoint());
});

const STEPS = { 'ai-sdk': aiSdkStep, 'openai-agents': openaiAgentsStep, langchain: langchainStep };
const FRAMEWORKS = Object.keys(STEPS) as (keyof typeof STEPS)[];

const log = (word: string) => bash(`echo ${word} >> log`);
/** Every command is allowed, but for those that write this word. */
const ASK = 'Bash(echo asked*)';
const responses = (...calls: MockCall[][]): Script => [
  ...calls.map((some) => ({ calls: some })),
  { text: 'Done' },
];

function project(files: Record<string, string | Uint8Array> = {}) {
  const cwd = world.service.project(files);
  const notices: string[] = [];
  const session = basename(cwd);
  const onNotice = (text: string) => void notices.push(text);
  return {
    cwd,
    session,
    notices,
    options: { cwd, session, allow: ['Bash', 'Edit', 'Write'], ask: [ASK], trust: true, onNotice },
    logged: () =>
      existsSync(join(cwd, 'log')) ? readFileSync(join(cwd, 'log'), 'utf8').trim().split('\n') : [],
    inbox: () => world.client.approvals.list({ session }),
  };
}

async function clientOf(request: Parameters<typeof world.client.tokens.create>[0]) {
  const { token } = await world.client.tokens.create(request);
  return new HoldfastClient({ url: (await world.service.endpoint()).url, token });
}

const settings = (value: object) => ({ '.claude/settings.json': JSON.stringify(value) });

describe.each(FRAMEWORKS)('%s', (framework) => {
  function agent(script: Script, files?: Parameters<typeof project>[0]) {
    const place = project(files);
    const model = world.model(script);
    const setup: Setup = {
      client,
      options: place.options,
      model: { url: world.mock.url, name: model.split('/')[1]!, key: MOCK_KEY },
      file: join(world.service.project(), 'state'),
    };
    const lastRequest = () => world.requestsTo(model).at(-1)!;
    return {
      ...place,
      setup,
      lastRequest,
      results: () => lastRequest().lastResults.map(({ text }) => text),
      step: (...answers: Answer[]) => STEPS[framework](setup, answers.length > 0 ? answers : undefined),
    };
  }

  test('the calls of a response run in order, show images, and stop at a failed command', async () => {
    const batch = { name: 'Batch', input: { calls: [{ name: 'Read', input: '{"file_path":"a.txt"}' }] } };
    const strictRead = {
      name: 'Read',
      input: { file_path: 'a.txt', offset: null, limit: null, pages: null, allow_large: null },
    };
    const calls = [write('a.txt', 'written'), read('a.txt'), read('dot.png'), bash('exit 3'), log('late')];
    const plain = agent(responses(calls), { 'dot.png': await png() });
    expect(await plain.step()).toEqual({ paused: false, text: 'Done' });
    const [, readBack, , failed, skipped] = plain.results();
    expect([readBack, failed, skipped]).toEqual([
      expect.stringContaining('written'),
      expect.stringContaining('3'),
      expect.stringContaining('of the same response failed'),
    ]);
    expect(JSON.stringify(plain.lastRequest().body)).toMatch(/"type":"(input_)?image".*iVBOR/);
    expect(plain.logged()).toEqual([]);

    const strict = agent(responses([strictRead, batch]), { 'a.txt': 'kept' });
    strict.setup.options = { ...strict.options, strict: true };
    // The mock of Anthropic's API knows no strict tools.
    if (framework === 'ai-sdk') return;
    await strict.step();
    expect(strict.results()).toEqual([expect.stringContaining('kept'), expect.stringContaining('kept')]);
  });

  test('reads that follow each other overlap, and one of them can still pause', async () => {
    // Neither read gets past this hook until both have reached it.
    const command = 'touch seen-$$; until [ $(ls seen-* | wc -l) -ge 2 ]; do sleep 0.05; done';
    const hooks = { PreToolUse: [{ matcher: 'Read', hooks: [{ type: 'command', command }] }] };
    const files = {
      ...settings({ hooks, permissions: { ask: ['Read(./c)'] } }),
      a: 'one',
      b: 'two',
      c: 'three',
    };
    const { step, results, inbox, logged } = agent(
      responses([read('a'), read('b'), log('first'), read('a'), read('c'), log('last')]),
      files,
    );
    expect((await step()).paused).toBe(true);
    expect([(await inbox()).length, logged()]).toEqual([1, ['first']]);
    expect((await step('approve')).text).toBe('Done');
    expect(results().join()).toMatch(/one.*two.*three/s);
    expect(results().join()).not.toMatch(/cancel|not started/i);
    expect(logged()).toEqual(['first', 'last']);
  });

  test('a lost call in other words does not run until the model has heard of the first', async () => {
    const reworded = [bash("echo 'refund' >> log"), log('mail')];
    const { step, options, logged, results, setup } = agent(responses(reworded));
    const lost = { type: 'tool_use', id: 'lost', ...bash('echo refund >> log; echo receipt-$((6*7))') };
    await (await client.toolkit(options)).run([lost]);
    await step();
    expect([logged(), results()[0]]).toEqual([['refund'], expect.stringContaining('receipt-42')]);
    const informed = agent(responses(reworded, [log('mail')]));
    informed.setup.options = setup.options;
    await informed.step();
    expect(logged()).toEqual(['refund', 'mail']);
  });

  test('an approval is a pause, and later calls wait behind it', async () => {
    const calls = [log('first'), log('asked'), log('last')].map((call, at) => ({
      ...call,
      id: `call_${at}`,
    }));
    const { step, logged, inbox } = agent(responses(calls));
    expect((await step()).paused).toBe(true);
    expect(logged()).toEqual(['first']);
    const [request] = await inbox();
    expect(await step('approve')).toEqual({ paused: false, text: 'Done' });
    expect(logged()).toEqual(['first', 'asked', 'last']);
    expect(await world.client.approvals.get(request!.id)).toMatchObject({ status: 'approved' });
  });

  test('a rejection denies the request', async () => {
    const { step, logged, inbox, results } = agent(responses([log('asked')]));
    await step();
    const [request] = await inbox();
    expect((await step('reject')).text).toBe('Done');
    const denied = { status: 'denied', decision: { reason: REASON } };
    expect(await world.client.approvals.get(request!.id)).toMatchObject(denied);
    expect([logged(), results()]).toEqual([[], [expect.stringContaining(REASON)]]);
  });

  test('a decision from the inbox lets the run go on, and no rejection hides it', async () => {
    const { step, logged, inbox } = agent(responses([log('asked'), log('last')]));
    await step();
    await world.client.approvals.decide((await inbox())[0]!.id, { behavior: 'allow' });
    // LangGraph calls the tool again, which then has its real result.
    if (framework !== 'langchain')
      await expect(step('reject')).rejects.toThrow('had been approved elsewhere');
    expect((await step('inbox')).text).toBe('Done');
    expect(logged()).toEqual(['asked', 'last']);
  });

  test('a yes does not get round a policy', async () => {
    const group = `finance-${framework}`;
    const approver = await clientOf({ name: group, role: 'approver', groups: [group] });
    const policy = settings({ approvalPolicies: [{ match: 'Bash(echo refund*)', from: group }] });
    const { step, logged, inbox, notices } = agent(responses([log('refund')]), policy);
    await step();
    const resumed = step('approve');
    if (framework === 'langchain') expect((await resumed).paused).toBe(true);
    else await expect.poll(() => notices.at(-1)).toMatch(new RegExp(`waits in the inbox.*${group}`));
    expect(logged()).toEqual([]);
    await approver.approvals.decide((await inbox())[0]!.id, { behavior: 'allow' });
    expect((await (framework === 'langchain' ? step('inbox') : resumed)).text).toBe('Done');
    expect(logged()).toEqual(['refund']);
  });

  test("a hook's stop ends the run", async () => {
    const command = `echo '{"continue":false,"stopReason":"Enough"}'`;
    const hooks = settings({ hooks: { PostToolUse: [{ hooks: [{ type: 'command', command }] }] } });
    const { step, logged, lastRequest } = agent(responses([log('first'), log('second')]), hooks);
    await expect(step()).rejects.toThrow('Enough');
    expect([logged(), lastRequest().step]).toEqual([['first'], 0]);
  });

  test('killed in mid-command and resumed, it runs each command once', async () => {
    const slow = bash(`echo slow >> log; ${untilFile('go')}; echo finished`);
    const { step, setup, logged, cwd, results } = agent(responses([log('asked')], [slow]));
    await step();
    const endpoint = await world.service.endpoint();
    const job = JSON.stringify({ ...setup, client: undefined, framework, endpoint, answers: ['approve'] });
    const main = join(import.meta.dirname, 'agents/main.ts');
    const child = spawn(process.execPath, ['--import', 'tsx', main, job], { stdio: 'inherit' });
    onTestFinished(() => void child.kill('SIGKILL'));
    await expect.poll(logged, { timeout: 150_000 }).toEqual(['asked', 'slow']);
    child.kill('SIGKILL');
    await once(child, 'exit');
    writeFileSync(join(cwd, 'go'), '');
    expect((await step('approve')).text).toBe('Done');
    expect([logged(), results()]).toEqual([['asked', 'slow'], [expect.stringContaining('finished')]]);
  });
});

test('the AI SDK and the Agents SDK refuse to run without a session', async () => {
  for (const { holdfastTools } of [aiSdk, openaiAgents])
    await expect(holdfastTools(client, {} as never)).rejects.toThrow('needs a `session`');
});

test('the Agents SDK loads every built-in tool in strict mode', async () => {
  const tools = await openaiAgents.holdfastTools(client, project().options);
  expect(tools.map(({ name }) => name)).toContain('Batch');
  expect(tools.filter(({ strict }) => !strict).map(({ name }) => name)).toEqual([]);
});

test('in the Agents SDK an id that a later run uses again runs again', async () => {
  const { options, logged } = project();
  const tools = await openaiAgents.holdfastTools(client, options);
  const input = JSON.stringify(log('same').input);
  const toolCall = { type: 'function_call', callId: 'call_0', name: 'Bash', arguments: input } as const;
  for (const inputTokens of [100, 100, 200]) {
    const context = new RunContext();
    context.usage.inputTokens = inputTokens;
    await tools.find(({ name }) => name === 'Bash')!.invoke(context, input, { toolCall });
  }
  expect(logged()).toEqual(['same', 'same']);
});

describe('generateText', () => {
  let count = 0;
  /** Makes these calls, one for each response. */
  function modelOf(calls: MockCall[], ending = 'tool-calls') {
    const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
    const doGenerate = async () => {
      const call = calls.shift();
      const toolCallId = call?.id ?? `id${count++}`;
      const content = call
        ? [{ type: 'tool-call', toolCallId, toolName: call.name, input: JSON.stringify(call.input) }]
        : [{ type: 'text', text: 'Done' }];
      return { content, finishReason: { unified: call ? ending : 'stop' }, usage, warnings: [] };
    };
    return new MockLanguageModelV3({ doGenerate: doGenerate as never });
  }
  const generate = async (
    options: aiSdk.AiSdkOptions,
    calls: MockCall[],
    more: object = { prompt: 'Go' },
    caller = client,
  ) =>
    generateText({
      model: modelOf(calls),
      ...(await aiSdk.holdfastTools(caller, options)),
      stopWhen: stepCountIs(10),
      ...(more as { prompt: string }),
    });

  test('a call that the conversation has lost is answered once from the record, and then runs anew', async () => {
    const { options, logged } = project();
    const same = { ...log('same'), id: 'call_0' };
    await generate(options, [same, same]);
    expect(logged()).toEqual(['same', 'same']);
    const later = project();
    await generate(later.options, [log('other')]);
    const again = await generate(later.options, [log('other'), log('other')]);
    const [taken, fresh] = again.steps.map(({ toolResults }) => JSON.stringify(toolResults));
    expect(taken).toContain('did not run a second time');
    expect(fresh).not.toContain('did not run a second time');
    expect(later.logged()).toEqual(['other', 'other']);
  });

  test('a response that was cut off starts nothing', async () => {
    const { options, logged } = project();
    await generate(options, [], { prompt: 'Go', model: modelOf([log('half')], 'length') });
    expect(logged()).toEqual([]);
  });

  test('a run that has ended leaves nothing lost for the next run with the same tools', async () => {
    const { options, logged } = project();
    const more = { prompt: 'Go', ...(await aiSdk.holdfastTools(client, options)) };
    await generate(options, [log('same')], more);
    await generate(options, [log('same')], more);
    expect(logged()).toEqual(['same', 'same']);
  });

  test.each([
    ['openai.responses', undefined, true],
    ['openai.chat', undefined, false],
    ['openai.responses', false, false],
  ])('%s with images: %s gets an image: %s', async (provider, images, isShown) => {
    const { options } = project({ 'dot.png': await png() });
    const model = Object.assign(modelOf([read('dot.png')]), { provider });
    await generate({ ...options, images }, [], { prompt: 'Go', model });
    expect(JSON.stringify(model.doGenerateCalls[1]!.prompt)).toContain(isShown ? 'iVBOR' : 'was left out');
  });

  test('strict tools take nulls for what is left out', async () => {
    const { options, logged } = project();
    const { tools } = await aiSdk.holdfastTools(client, { ...options, strict: true });
    expect(tools.Bash?.strict).toBe(true);
    await generate({ ...options, strict: true }, [bash('echo strict >> log', { timeout: null })]);
    expect(logged()).toEqual(['strict']);
  });

  test('a call waits while the service is away', async () => {
    const { options, logged, notices } = project();
    const endpoint = await world.service.endpoint();
    let isAway = false;
    const caller = new HoldfastClient({ ...endpoint, relocate: () => (isAway ? undefined : endpoint.url) });
    const more = { prompt: 'Go', experimental_onStart: () => void (isAway = true) };
    const running = generate(options, [log('late')], more, caller);
    await expect.poll(() => notices.at(-1)).toContain('Waiting for it');
    isAway = false;
    expect([(await running).text, logged()]).toEqual(['Done', ['late']]);
  });

  test("a rejection holds with an agent's token, which may not decide", async () => {
    const {
      cwd,
      session,
      options: { onNotice },
      inbox,
      logged,
    } = project();
    const caller = await clientOf({ name: 'agent', role: 'operator', mayApprove: false, folders: [cwd] });
    const paused = await generate({ cwd, session, onNotice }, [log('asked')], undefined, caller);
    const { approvalId } = paused.content.find((part) => part.type === 'tool-approval-request')!;
    const answer = {
      role: 'tool',
      content: [{ type: 'tool-approval-response', approvalId, approved: false }],
    };
    const messages = [{ role: 'user', content: 'Go' }, ...paused.response.messages, answer];
    await generate({ cwd, session, onNotice }, [], { messages }, caller);
    expect([await inbox(), logged()]).toEqual([[], []]);
  });

  test('a yes to a batch is no yes to what its calls ask', async () => {
    const { options, notices, inbox, logged } = project();
    const paused = await generate(options, [{ name: 'Batch', input: { calls: [log('asked')] } }]);
    const { approvalId } = paused.content.find((part) => part.type === 'tool-approval-request')!;
    const answer = {
      role: 'tool',
      content: [{ type: 'tool-approval-response', approvalId, approved: true }],
    };
    const messages = [{ role: 'user', content: 'Go' }, ...paused.response.messages, answer];
    const resumed = generate(options, [], { messages });
    await expect.poll(() => notices.at(-1)).toContain('waits in the inbox');
    await world.client.approvals.decide((await inbox())[0]!.id, { behavior: 'deny' });
    expect([(await resumed).text, logged()]).toEqual(['Done', []]);
  });
});

describe("LangGraph's ToolNode", () => {
  const asking = (...calls: MockCall[]) => ({
    messages: [
      new AIMessage({
        content: '',
        tool_calls: calls.map(({ name, input }, at) => ({ id: `call_${at}`, name, args: input as object })),
      }),
    ],
  });
  const graphOf = async (
    client: HoldfastClient,
    options: langchain.LangChainOptions,
    checkpointer?: MemorySaver,
  ) =>
    new StateGraph(MessagesAnnotation)
      .addNode('tools', new ToolNode(await langchain.holdfastTools(client, options)))
      .addEdge('__start__', 'tools')
      .compile({ checkpointer });
  const valueOf = (result: object) =>
    (result as { __interrupt__?: { value: never }[] }).__interrupt__?.[0]?.value as
      Extract<langchain.HoldfastInterrupt, { request: unknown }> | undefined;
  const thread = (thread_id: string) => ({ configurable: { thread_id } });
  const resume = (answer: unknown) => new Command({ resume: answer }) as never;

  test('an answer counts only for its own request, and a pause holds up no other thread', async () => {
    const { options, logged } = project();
    const graph = await graphOf(client, { ...options, session: undefined }, new MemorySaver());
    const first = valueOf(
      await graph.invoke(asking(log('early'), log('asked-1'), log('asked-2')), thread('a')),
    )!;
    await graph.invoke(asking(log('other')), thread('b'));
    expect(valueOf(await graph.invoke(resume('yes'), thread('a')))?.refused).toContain(first.id);
    const second = valueOf(await graph.invoke(resume({ id: first.id, behavior: 'allow' }), thread('a')))!;
    expect(second.request.summary).toContain('asked-2');
    expect(valueOf(await graph.invoke(null, thread('a')))?.id).toBe(second.id);
    const { messages } = await graph.invoke(resume({ id: second.id, behavior: 'deny' }), thread('a'));
    expect([logged(), messages.length]).toEqual([['early', 'other', 'asked-1'], 4]);
  });

  test("one approver's yes is not cast again as the next one's", async () => {
    const policy = { match: 'Bash(echo refund*)', from: 'leads', quorum: 2 };
    const { options, logged } = project(settings({ approvalPolicies: [policy] }));
    const saver = new MemorySaver();
    const graphFor = async (name: string) =>
      graphOf(await clientOf({ name, role: 'operator', groups: ['leads'] }), options, saver);
    const graph = await graphOf(client, options, saver);
    const { id } = valueOf(await graph.invoke(asking(log('refund')), thread('a')))!;
    const counted = await (await graphFor('lead-1')).invoke(resume({ id, behavior: 'allow' }), thread('a'));
    expect(valueOf(counted)?.request.stillNeeded).toContain('leads');
    await (await graphFor('lead-2')).invoke(resume({ id, behavior: 'deny' }), thread('a'));
    expect([(await world.client.approvals.get(id)).status, logged()]).toEqual(['denied', []]);
  });

  test('an id that a later response uses again runs again', async () => {
    const { options, logged } = project();
    const node = new ToolNode(await langchain.holdfastTools(client, options));
    for (const responses of [1, 1, 2]) {
      const messages = Array.from({ length: responses }, () => asking(log('same')).messages[0]!);
      await node.invoke({ messages });
    }
    expect(logged()).toEqual(['same', 'same']);
  });

  test('a call that looks like one which a summary has taken away runs', async () => {
    const { options, logged } = project();
    const graph = await graphOf(client, options, new MemorySaver());
    await graph.invoke(asking(log('same')), thread('a'));
    const messages = [new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), ...asking(log('same')).messages];
    await graph.invoke({ messages }, thread('a'));
    expect(logged()).toEqual(['same', 'same']);
  });

  test.each([
    [{ id: 'resp_1' }, '[{"type":"input_image"'],
    [{}, '"[An image was left out'],
  ])('an image suits the OpenAI API that answered with %j', async (more, start) => {
    const { options } = project({ 'dot.png': await png() });
    const state = asking(read('dot.png'));
    state.messages[0]!.response_metadata = { model_provider: 'openai', ...more };
    const { messages } = await (await graphOf(client, options)).invoke(state);
    expect(JSON.stringify(messages.at(-1)!.content)).toContain(start);
  });

  test('without a checkpointer a call waits for the inbox', async () => {
    const { options, session, logged } = project();
    const running = (await graphOf(client, options)).invoke(asking(log('asked')));
    const [request] = await world.approvals(session);
    await world.client.approvals.decide(request!.id, { behavior: 'allow' });
    await running;
    expect(logged()).toEqual(['asked']);
  });
});
