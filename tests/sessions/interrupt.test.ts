import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { HoldfastEvent, TurnRequest } from '../../src/client/index.js';
import type { MockRequest, Reply } from '../support/mock-model/index.js';
import { bash, read, runningService, untilFile, write } from '../support/running-service.js';
import { gate } from './gate.js';

const world = runningService();
const HANG = `touch reached; ${untilFile('never')}`;
const never = () => new Promise<never>(() => {});
const said = (request?: MockRequest) => JSON.stringify(request?.body.messages);

interface Phase {
  reply: () => Reply | Promise<Reply>;
  /** The event that says the turn is there. By default, a hook or a command has made the file `reached`. */
  at?: HoldfastEvent['type'] | 'request';
  hook?: string;
  mode?: TurnRequest['mode'];
  /** The error kind of each result. */
  results?: (string | undefined)[];
}

const PHASES: Record<string, Phase> = {
  'in a prompt hook': { reply: never, hook: 'UserPromptSubmit' },
  'before the model answers': { reply: never, at: 'request' },
  'in mid-stream': {
    reply: () => ({
      thinking: 'hm',
      text: 'Half',
      calls: [write('x', '')],
      pause: (block) => (block === 1 ? never() : 0),
    }),
    at: 'text.delta',
  },
  'waiting for approval': {
    reply: () => ({ thinking: 'hm', calls: [write('x', ''), read('a')] }),
    at: 'approval.opened',
    mode: 'default',
    results: ['cancelled', 'cancelled'],
  },
  'in a PreToolUse hook': {
    reply: () => ({ calls: [write('x', '')] }),
    hook: 'PreToolUse',
    results: ['cancelled'],
  },
  'in a running command': {
    reply: () => ({ thinking: 'hm', calls: [bash(HANG), write('x', '')] }),
    results: ['cancelled', 'cancelled'],
  },
  'between calls': {
    reply: () => ({ calls: [read('a'), write('x', '')] }),
    at: 'approval.opened',
    mode: 'default',
    results: [undefined, 'cancelled'],
  },
  'after the last call': {
    reply: () => ({ calls: [read('a')] }),
    hook: 'PostToolBatch',
    results: [undefined],
  },
  'in a Stop hook': { reply: () => ({ thinking: 'hm', text: 'Done' }), hook: 'Stop' },
  // Its own provider, since a pause may hold for all of a provider's sessions.
  'in a pause before a retry': { reply: () => ({ status: 500, retryAfter: 600 }), at: 'notice' },
};

describe('an interrupt leaves a transcript that the model accepts', () => {
  test.for(Object.entries(PHASES))('%s', async ([session, phase]) => {
    const hooks = phase.hook && { [phase.hook]: [{ hooks: [{ type: 'command', command: HANG }] }] };
    const cwd = world.service.project({ a: 'text\n', 'hooks.json': JSON.stringify({ hooks }) });
    const model = world.model(phase.reply);
    const mode = phase.mode ?? 'bypassPermissions';
    const { turn } = await world.submit({
      session,
      cwd,
      model,
      mode,
      prompt: 'first',
      settingsFile: join(cwd, 'hooks.json'),
    });
    const isThere = async () => {
      if (phase.at === undefined) return existsSync(join(cwd, 'reached'));
      if (phase.at === 'request') return world.requestsTo(model).length > 0;
      return (await world.events(session)).some(({ type }) => type === phase.at);
    };
    await expect.poll(isThere).toBe(true);

    expect(await world.client.sessions.interrupt(session)).toMatchObject({ interrupted: turn });
    const ended = await world.client.turns.wait(turn);
    expect(ended.status).toBe('cancelled');
    expect(ended.results.map(({ errorKind }) => errorKind)).toEqual(phase.results ?? []);
    expect(existsSync(join(cwd, 'x'))).toBe(false);

    const next = world.model(() => ({ text: 'fine' }));
    expect(await world.turn({ session, model: next, prompt: 'second' })).toMatchObject({
      status: 'completed',
      text: 'fine',
    });
    const [request] = world.requestsTo(next);
    expect(request?.lastResults).toHaveLength(phase.results?.length ?? 0);
    // The provider's client would mend a missing result with these words, which must not be needed.
    expect(said(request)).not.toMatch(/No result was recorded|Half/);
    expect(world.mock.rejections).toEqual([]);
  });
});

test('an interrupt with a message goes on with it, once for a key', async () => {
  const cwd = world.service.project();
  const model = world.model([{ calls: [bash(HANG)] }, { text: 'changed course' }]);
  const { turn } = await world.submit({
    session: 'redirect',
    cwd,
    model,
    mode: 'bypassPermissions',
    prompt: 'go',
  });
  await expect.poll(() => existsSync(join(cwd, 'reached'))).toBe(true);
  const { json } = await world.service.cli<{ turn: string }>([
    'interrupt',
    'redirect',
    'do less',
    '--key',
    'k',
    '--json',
  ]);
  expect(json).toMatchObject({ interrupted: turn, delivery: 'started' });
  expect(await world.client.sessions.interrupt('redirect', { text: 'do less', key: 'k' })).toEqual(json);
  expect(await world.client.turns.wait(json.turn)).toMatchObject({
    status: 'completed',
    text: 'changed course',
  });
  expect(world.requestsTo(model)[1]).toMatchObject({ lastText: 'do less', lastResults: [{ isError: true }] });
  expect(await world.client.sessions.interrupt('redirect')).toEqual({ session: 'redirect' });
});

describe('a message', () => {
  test('sent during a call reaches the model at its next step, once for a key', async () => {
    const cwd = world.service.project();
    const model = world.model([{ calls: [bash(`touch reached; ${untilFile('go')}`)] }, { text: 'ok' }]);
    const { turn } = await world.submit({
      session: 'busy',
      cwd,
      model,
      mode: 'bypassPermissions',
      prompt: 'go',
    });
    await expect.poll(() => existsSync(join(cwd, 'reached'))).toBe(true);
    const sent = await world.service.cli(['send', 'busy', 'also this', '--key', 'k', '--json']);
    expect(sent.json).toEqual({ session: 'busy', delivery: 'queued', turn });
    await world.client.sessions.send('busy', 'also this', { key: 'k' });
    await expect(world.client.sessions.send('busy', 'other', { key: 'k' })).rejects.toThrow('already used');
    writeFileSync(join(cwd, 'go'), '');
    await world.client.turns.wait(turn);
    expect(world.requestsTo(model).map(({ lastText }) => lastText)).toEqual(['go', 'also this']);
  });

  test('sent during the last response is answered in that turn, and one sent when idle starts another', async () => {
    const speaking = gate();
    const model = world.model([{ text: 'one', pause: speaking.wait }, { text: 'two' }, { text: 'three' }]);
    const { turn } = await world.submit({
      session: 'late',
      cwd: world.service.project(),
      model,
      prompt: 'go',
    });
    await expect.poll(() => speaking.reached).toBe(true);
    await world.client.sessions.send('late', 'wait');
    speaking.open();
    expect((await world.client.turns.wait(turn)).text).toBe('two');
    const sent = await world.client.sessions.send('late', 'more');
    expect(sent.delivery).toBe('started');
    expect((await world.client.turns.wait(sent.turn!)).text).toBe('three');
  });

  test('sent during a Stop hook gets a turn of its own', async () => {
    const hooks = { Stop: [{ hooks: [{ type: 'command', command: `touch reached; ${untilFile('go')}` }] }] };
    const cwd = world.service.project({ 'hooks.json': JSON.stringify({ hooks }) });
    const model = world.model([{ text: 'one' }, { text: 'two' }]);
    await world.submit({
      session: 'stopping',
      cwd,
      model,
      prompt: 'go',
      settingsFile: join(cwd, 'hooks.json'),
    });
    await expect.poll(() => existsSync(join(cwd, 'reached'))).toBe(true);
    await world.client.sessions.send('stopping', 'wait');
    writeFileSync(join(cwd, 'go'), '');
    await expect.poll(() => world.requestsTo(model)[1]?.lastText).toBe('wait');
  });

  test.for(['failed', 'cancelled'])(
    'outlives a turn that is then %s, and keeps its place',
    async (session) => {
      const asked = gate();
      const model = world.model(() => asked.wait().then(() => ({ status: 400 })));
      const { turn } = await world.submit({ session, cwd: world.service.project(), model, prompt: 'FIRST' });
      await expect.poll(() => asked.reached).toBe(true);
      await world.client.sessions.send(session, 'SECOND');
      if (session === 'failed') asked.open();
      else await world.client.turns.cancel(turn);
      expect((await world.client.turns.wait(turn)).status).toBe(session);
      const next = world.model(() => ({ text: 'ok' }));
      await world.submit({ session, model: next, prompt: 'THIRD' });
      await world.client.sessions.send(session, 'FOURTH');
      await expect.poll(() => said(world.requestsTo(next).at(-1))).toMatch(/FIRST.*SECOND.*THIRD.*FOURTH/);
    },
  );

  test("to a session of calls is handed to the caller's own model", async () => {
    const request = { session: 'calls', cwd: world.service.project({ a: '' }), calls: [read('a')] };
    await world.turn(request);
    expect(await world.client.sessions.send('calls', 'hello')).toEqual({
      session: 'calls',
      delivery: 'waiting',
    });
    expect((await world.turn(request)).messages).toEqual(['hello']);
    await expect(world.client.sessions.send('nobody', 'hello')).rejects.toThrow('There is no session');
  });
});
