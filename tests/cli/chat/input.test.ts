import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import picocolors from 'picocolors';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { Composer, QUIET_MS } from '../../../src/cli/chat/composer.js';
import { History, MOST_ENTRIES } from '../../../src/cli/chat/history.js';
import { MOST_CHARS } from '../../../src/cli/chat/keyboard.js';
import { meaningOf } from '../../../src/cli/chat/lines.js';
import { droppedImage, findMentioned } from '../../../src/cli/chat/mentions.js';
import { Page } from '../../../src/cli/chat/page.js';
import { Requests } from '../../../src/cli/chat/requests.js';
import { HoldfastError, type ApprovalView, type HoldfastClient } from '../../../src/client/index.js';

const folder = mkdtempSync(join(tmpdir(), 'holdfast-chat-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => void vi.useRealTimers());

const fail = (text: string) => expect.unreachable(text);
const approval = (more: Partial<ApprovalView> = {}) =>
  ({
    id: 'a1',
    kind: 'permission',
    status: 'pending',
    tool: 'Bash',
    input: { command: 'make' },
    cwd: '/',
    reason: 'no rule',
    lineage: ['s'],
    suggestions: [],
    metadata: {},
    ...more,
  }) as ApprovalView;
const promptFor = () => ({ approval: approval(), answers: [] });

function typist() {
  const composer = new Composer(
    new History(join(folder, 'none'), fail),
    { menuFor: () => undefined },
    () => {},
  );
  const type = (text: string) => composer.take({ type: 'text', text });
  const press = (...names: string[]) => names.map((name) => composer.take({ type: 'key', name })).at(-1);
  return { composer, type, press };
}

test('keys edit by whole characters, words and lines', () => {
  const { composer, type, press } = typist();
  type('one two 👩‍💻e\u0301');
  press('backspace', 'backspace', 'ctrl+w');
  type('\\');
  press('return');
  type('second');
  press('up', 'home', 'delete', 'down', 'meta+f', 'enter');
  expect(composer.draft.text).toBe('ne \nsecond\n');
  expect(() => composer.take({ type: 'paste', text: 'x'.repeat(MOST_CHARS) })).toThrow(
    '1,000,000 characters',
  );
  press('backspace');
  composer.discard();
  press('up');
  expect(press('return')?.text).toBe('ne \nsecond');
});

test('only a line that is begun after a quiet moment answers a request, and only that request', () => {
  vi.useFakeTimers();
  const { composer, type, press } = typist();
  const [first, second] = [promptFor(), promptFor()];
  const yes = (current: typeof first) => (type('y'), meaningOf(press('return')!, current, undefined).kind);
  composer.offer(first);
  for (let times = 0; times < 3; times++) {
    vi.advanceTimersByTime(QUIET_MS - 1);
    expect(yes(first)).toBe('early');
  }
  type('y');
  vi.advanceTimersByTime(10 * QUIET_MS);
  expect(meaningOf(press('return')!, first, undefined).kind).toBe('early');
  vi.advanceTimersByTime(QUIET_MS);
  expect(yes(first)).toBe('answer');

  type('y');
  composer.offer(second);
  vi.advanceTimersByTime(10 * QUIET_MS);
  expect(meaningOf(press('return')!, second, undefined).kind).toBe('late');
  expect(yes(second)).toBe('early');
});

function requestsWith(decide = vi.fn(async () => ({ notices: [] }))) {
  const page = new Page({ columns: 100 }, picocolors.createColors(false), () => {});
  const client = { approvals: { decide } } as unknown as HoldfastClient;
  return {
    requests: new Requests(page, client, new AbortController().signal),
    decide,
    shown: () => page.takeFinished().join('\n'),
  };
}

test('a plan is rendered and takes its own answers; a yes with conditions is no answer', () => {
  const { requests, decide, shown } = requestsWith();
  requests.open(approval({ kind: 'plan', text: '- **step** one' }));
  expect(shown()).toContain('• step one');
  for (const line of ['yes but not the tests', 'now do it', 'a'])
    expect(requests.answer(requests.prompt!, line)).toBe(false);
  requests.answer(requests.prompt!, 'E');
  expect(decide.mock.calls).toMatchObject([['a1', { behavior: 'allow', mode: 'acceptEdits' }]]);
});

test("a policy's request is left to its approvers, and a refused answer is asked for again", async () => {
  const { requests, shown } = requestsWith(
    vi.fn(() => Promise.reject(new HoldfastError('forbidden', 'Not yours.', 403))),
  );
  requests.open(approval({ id: 'a0', stillNeeded: '2 approvals from finance' }));
  expect(shown()).toContain('Still needs 2 approvals from finance');
  expect(requests.prompt).toBeUndefined();
  requests.open(approval());
  requests.answer(requests.prompt!, 'y');
  await requests.drained();
  expect(shown()).toContain('Not yours.');
  expect(requests.prompt?.approval.id).toBe('a1');
});

test('a misspelt command is refused, but a path is a message', () => {
  const project = {
    skills: [{ name: 'notes', description: '' }],
    notices: [],
    defaultMode: 'default' as const,
  };
  const read = (text: string) => meaningOf({ text, pasted: [] }, undefined, project);
  expect(() => read('/ntoes v1')).toThrow('Did you mean /notes?');
  expect(read('/Notes v1')).toEqual({ kind: 'message', isSkill: true });
  expect(read('/etc/hosts is wrong')).toEqual({ kind: 'message', isSkill: false });
});

test('mentions name files, and not addresses, folders or pasted text', () => {
  for (const name of ['a.ts', 'b c.png', 'secret']) writeFileSync(join(folder, name), 'x');
  const text = 'See (@a.ts), @"b c.png", me@a.ts, @. and @gone.ts, @team: @secret.';
  expect(findMentioned({ text, pasted: ['secret'] }, folder)).toEqual({
    files: ['a.ts', 'b c.png'],
    missing: ['gone.ts'],
  });
  for (const dropped of [`'${folder}/b c.png' `, `${folder}/b\\ c.png`])
    expect(droppedImage(dropped)).toBe(join(folder, 'b c.png'));
  expect(droppedImage(join(folder, 'a.ts'))).toBeUndefined();
});

test('history is private, bounded and shared, and survives a damaged line', () => {
  const file = join(folder, 'history');
  const history = new History(file, fail);
  for (let at = 0; at < 2 * MOST_ENTRIES + 5; at++) history.add({ text: `message ${at}`, pasted: [] });
  history.add({ text: ' off the record', pasted: [] });
  appendFileSync(file, '{"text": "cut\n');
  expect(readFileSync(file, 'utf8').trimEnd().split('\n')).toHaveLength(MOST_ENTRIES + 6);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const later = new History(file, fail);
  const own = { text: 'half written', pasted: [] };
  expect(later.step(-1, own)?.text).toBe(`message ${2 * MOST_ENTRIES + 4}`);
  expect(later.step(1, { text: '', pasted: [] })).toEqual(own);

  const warn = vi.fn();
  new History(folder, warn).add(own);
  expect(warn).toHaveBeenCalledOnce();
});

test('a pasted mention attaches its file once it is completed with Tab', () => {
  const menuFor = () => ({ from: 0, suggestions: [{ text: '@a.ts ', label: 'a.ts' }] });
  const composer = new Composer(new History(join(folder, 'none'), fail), { menuFor }, () => {});
  composer.take({ type: 'paste', text: '@a.ts' });
  composer.take({ type: 'key', name: 'tab' });
  expect(composer.entry.pasted).toEqual(['a.ts']);
  composer.take({ type: 'key', name: 'tab' });
  expect(composer.entry).toEqual({ text: '@a.ts ', pasted: [] });
});
