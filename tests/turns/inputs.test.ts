// What a turn takes beside its prompt: a system prompt, files and metadata.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from 'vitest';
import { attach, pdf, png } from '../support/files-to-attach.js';
import { bash, read, runningService, untilFile, write } from '../support/running-service.js';

const world = runningService();
afterEach(() => expect(world.mock.rejections.splice(0)).toEqual([]));

const OWN_ROLE = 'You are a software agent';
const agreeable = () => world.model(() => ({ thinking: 'hm', text: 'ok' }));
const lastBody = (model: string) => JSON.stringify(world.requestsTo(model).at(-1)!.body);
const pathIn = (body: unknown) => /\/[^\s"]*att_[0-9a-f]{32}/.exec(JSON.stringify(body))?.[0];

function project(settings: object) {
  const cwd = world.service.project({ 's.json': JSON.stringify(settings) });
  return { cwd, settingsFile: join(cwd, 's.json') };
}

async function exported(session: string) {
  const records = [];
  for await (const record of world.client.sessions.export(session)) records.push(record);
  return records;
}

test('a session keeps each part of its system prompt until a turn gives another', async () => {
  const [cwd, model, session] = [world.service.project(), agreeable(), 'system'];
  const systemOf = async (more: object) => {
    expect(await world.turn({ cwd, model, session, prompt: 'hi', ...more })).toMatchObject({ text: 'ok' });
    return world.requestsTo(model).at(-1)!.system;
  };
  const first = await systemOf({ system: 'You refund.\n\nPolitely.', appendSystem: 'In French.' });
  expect(first).toMatch(/^You refund\.\n\nPolitely\.\n\n.*Working directory.*In French\.$/s);
  expect(first).not.toContain(OWN_ROLE);
  await world.turn({ session, calls: [read('nothing')] });
  expect(await systemOf({})).toBe(first);
  expect(await systemOf({ appendSystem: 'In Dutch.' })).toBe(first.replace('French', 'Dutch'));
  expect(await systemOf({ system: '' })).toMatch(new RegExp(`^${OWN_ROLE}.*In Dutch\\.$`, 's'));
  const fork = await world.client.sessions.fork(session, { at: '1' });
  expect(await systemOf({ session: fork.session })).toBe(first);
});

test.each([
  [{ calls: [read('a')], system: 'x' }, 'need a `prompt`'],
  [{ prompt: 'x', attachments: [{ name: 'a' }] }, 'either `data` or `text`'],
  [{ prompt: 'x', metadata: { 'a b': 'c' } }, 'has the key "a b"'],
  [{ prompt: 'x', metadata: JSON.parse('{"__proto__":"c"}') }, 'has the key "__proto__"'],
  [{ prompt: 'x', metadata: { a: 1 } }, 'metadata.a'],
  [{ prompt: 'x', metadata: { a: '\0' } }, 'control characters'],
])('refuses %j', async (request, message) => {
  await expect(world.submit({ cwd: world.service.project(), ...request })).rejects.toThrow(message);
});

describe('attachments', () => {
  test('go from the command line to the model, the transcript, an export and a fork', async () => {
    const [model, photo, invoice] = [agreeable(), await png(), await pdf(2)];
    const cwd = world.service.project({
      'photo.png': photo,
      'invoice.pdf': invoice,
      'role.md': Buffer.from('\ufeffYou refund.\r\n', 'utf16le'),
      's.json': JSON.stringify({ modelTraits: { [model]: { readsPdf: true } } }),
    });
    const flags = `--model ${model} --settings s.json --session files --system-file role.md --meta order=a=1`;
    const files = '--attach photo.png --attach invoice.pdf --attach -';
    const run = await world.service.cli(['run', 'Look.', '--json', ...`${flags} ${files}`.split(' ')], {
      cwd,
      input: 'piped words',
    });
    expect(run.json).toMatchObject({ text: 'ok', notices: [], metadata: { order: 'a=1' } });
    expect(world.requestsTo(model)[0]!.system).toMatch(/^You refund\.\n\n/);
    const contents = [photo.toString('base64'), invoice.toString('base64'), 'piped words'];
    for (const content of contents) expect(lastBody(model)).toContain(content);

    await world.client.sessions.fork('files', { name: 'forked' });
    await world.client.sessions.delete('files');
    const [said] = (await world.client.sessions.transcript('forked')).entries;
    expect(said).toMatchObject({
      text: 'Look.',
      attachments: [{ name: 'photo.png', kind: 'image' }, { kind: 'pdf', pages: 2 }, { name: 'stdin' }],
    });
    const { id } = said!.attachments![1]!;
    expect(Buffer.from((await world.client.sessions.attachment('forked', id)).content)).toEqual(invoice);
    await expect(world.client.sessions.attachment('files', id)).rejects.toMatchObject({ code: 'not_found' });
    const records = await exported('forked');
    expect(records[0]).toMatchObject({ metadata: { order: 'a=1' } });
    for (const content of contents) expect(JSON.stringify(records)).toContain(content);

    // Without the settings, this model is not known to read a PDF.
    await world.turn({ session: 'forked', prompt: 'Again.' });
    expect(lastBody(model)).toContain('Words on 2.');
    expect(lastBody(model)).not.toContain(contents[1]);
  });

  test('steer a running turn, and are not sent again with a later message', async () => {
    const cwd = world.service.project();
    const model = world.model([{ calls: [bash(untilFile('go'))] }, { text: 'seen' }, { text: 'again' }]);
    const first = { name: 'first.txt', text: 'FIRST' };
    const { session, turn } = await world.submit({
      cwd,
      model,
      prompt: 'Wait.',
      attachments: [first],
      mode: 'bypassPermissions',
    });
    await expect.poll(() => world.requestsTo(model)).toHaveLength(1);
    const attachments = [attach('late.pdf', await pdf())];
    for (const _ of [1, 2]) await world.client.sessions.send(session, 'This too.', { attachments, key: 'k' });
    await expect(world.client.sessions.send(session, 'This too.', { key: 'k' })).rejects.toThrow(
      'different message',
    );
    expect((await world.client.sessions.transcript(session)).unread).toEqual([
      expect.stringContaining('"late.pdf"'),
    ]);
    writeFileSync(join(cwd, 'go'), '');
    expect((await world.client.turns.wait(turn)).notices).toEqual([
      expect.stringContaining('only the text of "late.pdf"'),
    ]);
    await world.client.turns.wait((await world.client.sessions.send(session, 'More.')).turn!);
    expect(lastBody(model).match(/FIRST|Words on 1/g)).toEqual(['FIRST', 'Words on 1']);
  });

  test('are part of the work that a key stands for', async () => {
    const request = { cwd: world.service.project(), model: agreeable(), prompt: 'hi', key: 'files' };
    const submit = (text: string) => world.turn({ ...request, attachments: [{ name: 'a', text }] });
    expect((await submit('one')).turn).toBe((await submit('one')).turn);
    await expect(submit('two')).rejects.toThrow('different work');
  });

  test('too large for the window give way to a path, and the person is told', async () => {
    const model = world.model(({ step, body }) =>
      step === 0
        ? { calls: [{ name: 'Read', input: { file_path: pathIn(body), limit: 1 } }] }
        : { text: 'ok' },
    );
    const attachments = [{ name: 'big.log', text: 'a line\n'.repeat(40_000) }];
    const turn = await world.turn({
      ...project({ contextWindow: 40_000 }),
      model,
      prompt: 'Look.',
      attachments,
      tools: ['Read'],
    });
    expect(turn.notices).toEqual([expect.stringContaining('no room for "big.log"')]);
    expect(turn.results[0]!.content).toContain('1\ta line');
  });

  test('can be read again after two summaries', async () => {
    const photo = await png(9, 9);
    let summaries = 0;
    const model = world.model(({ tools, body, lastText, lastResults }) => {
      if (tools.length === 0) return { text: `summary ${++summaries}` };
      if (lastResults.length > 0) return { text: 'done' };
      return lastText.includes('Again.')
        ? { calls: [read(pathIn(body) ?? '')] }
        : { text: 'word '.repeat(12_000) };
    });
    const request = { ...project({ contextWindow: 40_000 }), model, session: 'long', tools: ['Read'] };
    await world.turn({ ...request, prompt: 'Look.', attachments: [attach('photo.png', photo)] });
    for (let turns = 0; turns < 4; turns++) await world.turn({ ...request, prompt: 'Talk.' });
    expect(summaries).toBeGreaterThanOrEqual(2);
    expect(lastBody(model)).not.toContain(photo.toString('base64'));
    const { results } = await world.turn({ ...request, prompt: 'Again.' });
    expect(JSON.stringify(results[0]!.content)).toContain(photo.toString('base64'));
  });

  test('that the provider refuses fail one turn, and not the session', async () => {
    const model = world.model(({ body }) =>
      JSON.stringify(body).includes('image/png') ? { status: 400, message: 'No images.' } : { text: 'ok' },
    );
    const request = { cwd: world.service.project(), model, session: 'blind', prompt: 'Look.' };
    const failed = await world.turn({ ...request, attachments: [attach('photo.png', await png())] });
    expect(failed).toMatchObject({
      status: 'failed',
      error: expect.stringMatching(/No images.*"photo.png"/s),
    });
    expect(await world.turn(request)).toMatchObject({ status: 'completed', text: 'ok' });
    // A fork starts from the whole transcript, where the image is no longer the latest message.
    const { session } = await world.client.sessions.fork('blind');
    for (const status of ['failed', 'completed'])
      expect(await world.turn({ ...request, session })).toMatchObject({ status });
  });
});

test("a model that takes only text goes on without a tool's image, and another model gets it", async () => {
  const blind = world.model(({ body, step }) => {
    if (JSON.stringify(body).includes('image/png')) return { status: 400, message: 'Only text.' };
    return step < 2 ? { calls: [read(`${step}.png`)] } : { text: 'ok' };
  });
  const cwd = world.service.project({ '0.png': await png(), '1.png': await png() });
  const request = { cwd, session: 'text-only', prompt: 'Look.' };
  const notices = [expect.stringContaining('Only text.')];
  expect(await world.turn({ ...request, model: blind })).toMatchObject({ text: 'ok', notices });
  const sighted = agreeable();
  await world.turn({ ...request, model: sighted });
  expect(lastBody(sighted)).toContain('image/png');
});

describe('metadata', () => {
  const ids = (listed: { id: string }[]) => listed.map(({ id }) => id);

  test("a sub-agent's request carries that of its turn, whatever later turns say", async () => {
    const model = world.model(({ prompt, step }) => {
      if (step > 0) return { text: 'done' };
      return {
        calls: [
          prompt === 'Delegate.'
            ? { name: 'Agent', input: { description: 'd', prompt: 'Write.' } }
            : write('a', 'a'),
        ],
      };
    });
    const metadata = { customer: 'c-1', order: 'o-1', gone: 'x' };
    const { session, turn } = await world.submit({
      cwd: world.service.project(),
      model,
      prompt: 'Delegate.',
      metadata,
      appendSystem: 'ONLY THE ROOT',
    });
    const later = await world.submit({
      session,
      calls: [write('b', 'b')],
      metadata: { order: 'o-2', gone: '' },
    });
    expect(later.metadata).toEqual({ customer: 'c-1', order: 'o-2' });
    const [request] = await world.approvals(session);
    expect(request!.metadata).toEqual(metadata);
    expect(request!.session).not.toBe(session);
    expect(lastBody(model)).not.toMatch(/c-1|ONLY THE ROOT/);

    const { approvals, sessions } = world.client;
    expect(ids(await approvals.list({ metadata: { order: 'o-1', customer: 'c-1' } }))).toEqual([request!.id]);
    expect(await approvals.list({ metadata: { order: 'o-2' } })).toEqual([]);
    expect(await approvals.list({ metadata: { order: 'o-1', customer: 'c-2' } })).toEqual([]);
    expect(await sessions.list({ metadata: { order: 'o-2' } })).toMatchObject([
      { id: session, metadata: later.metadata },
    ]);
    // The agent is listed though its parent no longer matches.
    expect((await world.service.cli(['sessions', '--meta', 'order=o-1'])).stdout).toContain(request!.session);

    await world.client.turns.cancel(turn);
    await world.client.turns.wait(turn);
    expect((await world.approvals(session))[0]!.metadata).toEqual(later.metadata);
    await sessions.delete(session, { force: true });
  });

  test('the limit on keys holds for the session', async () => {
    const metadata = Object.fromEntries(Array.from({ length: 32 }, (_, index) => [`k${index}`, 'v']));
    const { session } = await world.turn({ cwd: world.service.project(), calls: [read('a')], metadata });
    await expect(world.submit({ session, calls: [read('a')], metadata: { more: 'v' } })).rejects.toThrow(
      '33 keys',
    );
  });

  test("a job's and a script's reach their requests, which a narrowed inbox decides one by one", async () => {
    const { jobs, scripts, approvals } = world.client;
    const cwd = world.service.project();
    const model = world.model([{ calls: [bash('touch a')] }]);
    const spec = {
      name: 'j',
      repo: cwd,
      isolation: 'none',
      model,
      concurrency: 2,
      task: { prompt: 'Go.' },
    } as const;
    const { job } = await jobs.submit({ spec, items: [{ key: 'x' }, { key: 'y' }], metadata: { of: 'job' } });
    const source = `export const meta = { name: 'a', description: 'b' }; await tool('Write', { file_path: 'a', content: 'a' });`;
    const { script } = await scripts.submit({ cwd, source, metadata: { of: 'script' } });
    await expect.poll(() => approvals.list({ metadata: { of: 'job' } })).toHaveLength(2);
    await expect
      .poll(() => approvals.list({ metadata: { of: 'script' } }))
      .toMatchObject([{ tool: 'Write' }]);
    expect(await jobs.list({ metadata: { of: 'job' } })).toMatchObject([{ job, metadata: { of: 'job' } }]);
    expect(await jobs.list({ metadata: { of: 'script' } })).toEqual([]);
    expect(await scripts.list({ metadata: { of: 'script' } })).toMatchObject([{ script }]);
    expect(await scripts.list({ metadata: { of: 'job' } })).toEqual([]);

    // A decision on the group would also reach requests that the filter hides.
    const { stdout } = await world.service.cli(['approvals', '--meta', 'of=job']);
    expect(stdout.match(/Labels: of=job|holdfast approve a_|--group/g)).toEqual(
      [1, 2].flatMap(() => ['Labels: of=job', 'holdfast approve a_']),
    );
    await Promise.all([jobs.cancel(job), scripts.cancel(script)]);
  });
});
