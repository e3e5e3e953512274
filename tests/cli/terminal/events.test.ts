import { afterEach, expect, test, vi } from 'vitest';
import { ApprovalsWatch } from '../../../src/cli/terminal/approvals-watch.js';
import { EventPrinter } from '../../../src/cli/terminal/events.js';
import { Screen } from '../../../src/cli/terminal/screen.js';
import type { HoldfastEvent } from '../../../src/client/index.js';
import type { EventBody } from '../../../src/store/tables/events.js';

type Given = EventBody & { session?: string };

afterEach(() => void vi.unstubAllEnvs());

function terminal({ columns = 80, isTTY = true, color = false, thorough = false } = {}) {
  vi.stubEnv('NO_COLOR', color ? '' : '1');
  vi.stubEnv('TERM', 'xterm');
  const it = { text: '' };
  const stream = { columns, isTTY, write: (text: string) => (it.text += text) };
  const screen = new Screen(stream as unknown as NodeJS.WriteStream);
  return Object.assign(it, { screen, printer: new EventPrinter(screen, { session: 's', thorough }) });
}

const stamped = (body: Given) =>
  ({ id: 1, at: '2026-01-01T00:00:00.000Z', session: 's', turn: 't', ...body }) as HoldfastEvent;

function show(events: Given[], options?: Parameters<typeof terminal>[0]) {
  const shown = terminal(options);
  for (const event of events) shown.printer.print(stamped(event));
  shown.printer.end();
  return shown.text;
}

const started = (call: string, summary = call): Given => ({
  type: 'call.started',
  call,
  tool: 'Bash',
  summary,
});
const progress = (call: string, text: string): Given => ({
  type: 'call.progress',
  call,
  tool: 'Bash',
  update: { text },
});
const finished = (call: string, excerpt: string, errorKind?: 'failed' | 'denied'): Given => ({
  type: 'call.finished',
  call,
  tool: 'Bash',
  excerpt,
  errorKind,
});
const opened = (approval: string): Given => ({
  type: 'approval.opened',
  approval,
  group: 'g',
  call: 'c',
  tool: 'Bash',
  summary: 'rm x',
  reason: 'why',
});
const settled = (approval: string): Given => ({
  type: 'approval.settled',
  approval,
  status: 'approved',
  by: 'me',
});

test('output that was shown live is not shown again, but what the tool added is', () => {
  const events = [
    started('a'),
    progress('a', 'one\nt'),
    progress('a', 'wo\n'),
    finished('a', 'Exit code 2\none\ntwo\nlast\n', 'failed'),
  ];
  expect(show(events)).toBe('● Bash a\n  │ one\n  │ two\n  │ Exit code 2\n  │ last\n  └ ✗ failed\n');
});

test('each line of parallel calls stands under the heading of its own call', () => {
  const events = [
    started('a'),
    started('b'),
    progress('a', 'from a\n'),
    finished('b', 'from b'),
    finished('a', 'from a\n'),
  ];
  expect(show(events)).toBe(
    '● Bash a\n● Bash b (in parallel)\n↳ Bash a\n  │ from a\n✓ Bash b\n  │ from b\n✓ Bash a\n',
  );
});

test('a call that never started is named by what it asked for', () => {
  expect(show([opened('p'), finished('c', 'No.', 'denied')])).toBe('✗ Bash rm x (denied)\n  │ No.\n');
});

test("a heading names its tool once, and a file by the reader's own path", () => {
  const summary = `Read ${process.cwd()}/src/a.ts`;
  expect(show([{ type: 'call.started', call: 'c', tool: 'Read', summary }])).toBe('● Read src/a.ts\n');
});

test('a diff is shown whole and in colour, unless colour is off or this is a pipe', () => {
  const events = [
    started('a'),
    finished('a', 'Edited f.\n--- f\n+++ f\n@@ -1,5 +1,5 @@\n a\n b\n c\n d\n-old\n+new\n'),
  ];
  expect(show(events, { color: true })).toContain('\u001b[32m+new');
  expect(show(events)).toContain('  │ -old\n  │ +new\n');
  expect(show(events) + show(events, { color: true, isTTY: false })).not.toContain('\u001b');
});

test("a command's colours are dropped, even when split, and a redrawn line is shown as last drawn", () => {
  const events = [
    started('a'),
    progress('a', '\u001b[3'),
    progress('a', '1mred\u001b[0m\u001b[K\r\n10%\r99%\n'),
  ];
  expect(show(events)).toBe('● Bash a\n  │ red\n  │ 99%\n');
});

const HOSTILE = 'x\u001b]0;title\u0007\u001b[2J\u009b1A\u202e\bx';
const EVERY: { [Type in EventBody['type']]: Omit<EventBody & { type: Type }, 'type'> } = {
  'turn.started': { prompt: HOSTILE },
  'turn.finished': { status: 'failed', error: HOSTILE },
  'turn.delayed': { reason: HOSTILE, nextTryAt: HOSTILE },
  'text.delta': { text: HOSTILE },
  'text.discarded': { reason: HOSTILE },
  'call.decided': {
    call: 'c',
    tool: HOSTILE,
    summary: HOSTILE,
    behavior: 'deny',
    reason: HOSTILE,
    by: 'rule',
  },
  'call.started': { call: 'c', tool: HOSTILE, summary: HOSTILE },
  'call.progress': { call: 'c', tool: HOSTILE, update: { done: HOSTILE } },
  'call.finished': { call: 'c', tool: HOSTILE, excerpt: HOSTILE, errorKind: 'failed' },
  'approval.opened': {
    call: 'c',
    tool: HOSTILE,
    approval: 'a',
    group: 'g',
    summary: HOSTILE,
    reason: HOSTILE,
  },
  'approval.settled': { approval: 'a', status: 'denied', by: HOSTILE, reason: HOSTILE },
  'grant.added': { grant: 'g', rule: HOSTILE, by: HOSTILE },
  'grant.revoked': { grant: 'g', rule: HOSTILE, by: HOSTILE },
  'hook.ran': {
    hook: { key: 'k', event: 'Stop', type: 'command', name: HOSTILE, status: 'blocked', durationMs: 1 },
  },
  'note.sent': { sender: 'person', excerpt: HOSTILE },
  'agent.started': { agent: 'a', label: HOSTILE, background: false },
  'task.started': { task: 't', summary: HOSTILE },
  'task.finished': { task: 't', status: 'completed', exitCode: 0 },
  'context.reduced': { how: 'summary', tokensBefore: 9, tokensAfter: 1 },
  notice: { text: HOSTILE },
};

test.for(Object.entries(EVERY))('%s is shown, and cannot drive the terminal', ([type, body]) => {
  const event = { type, ...body } as Given;
  const own = show([event], { thorough: true });
  const agents = show([
    { type: 'agent.started', agent: 'a', label: 'a', background: false },
    { ...event, session: 'a' },
  ]);
  expect(own).not.toBe('');
  expect(own + agents).not.toMatch(/[^\P{Cc}\n]|\p{Bidi_Control}/u);
});

test('lines fit a narrow terminal, where wide characters count twice', () => {
  const long = 'word '.repeat(30);
  const events = [
    started('a', long),
    progress('a', `${long}\n${'漢'.repeat(40)}\n`),
    finished('a', 'y'.repeat(99), 'failed'),
  ];
  const lines = show(events, { columns: 30 }).replaceAll('漢', 'xx').split('\n');
  expect(Math.max(...lines.map(({ length }) => length))).toBe(30);
  expect(show(events, { columns: 30, isTTY: false })).toContain(long);
});

test("a sub-agent's calls are labelled, and its words never pass for the answer", () => {
  const events: Given[] = [
    { type: 'agent.started', agent: 'a', label: 'scout', background: false },
    { type: 'text.delta', text: 'private', session: 'a' },
    { ...started('c', 'ls'), session: 'a' },
    { type: 'turn.finished', status: 'completed', session: 'a' },
  ];
  expect(show(events)).toBe('  [scout] started\n  [scout] ● Bash ls\n  [scout] ✓ done\n');
});

test('thousands of sub-agents are counted, not listed', () => {
  const agents = Array.from({ length: 3000 }, (_, index) => `a${index}`);
  const text = show([
    ...agents.map((agent): Given => ({ type: 'agent.started', agent, label: agent, background: false })),
    ...agents.flatMap((session, index): Given[] => [
      { ...started('c'), session },
      { type: 'turn.finished', status: index % 3 ? 'completed' : 'failed', session },
    ]),
  ]);
  expect(text.split('\n').length).toBeLessThan(40);
  expect(text).toMatch(/0 running, 2000 done, 1000 not done\n$/);
});

test('nothing is written while an approval is being asked about', () => {
  const shown = terminal();
  const approvals = new ApprovalsWatch(shown.screen, { ask() {}, withdraw() {} });
  const see = (...events: Given[]) =>
    events.map(stamped).forEach((event) => {
      approvals.see(event);
      shown.printer.print(event);
    });
  see({ type: 'text.delta', text: 'Asking.' }, opened('p'), opened('q'), started('a'), settled('p'));
  expect(shown.text).toBe('Asking.\n');
  see(settled('q'));
  expect(shown.text).toMatch(/● Bash a\napproval p .*\napproval q /);
});

test('a request under a policy is announced, and the person at the terminal is not asked', () => {
  const shown = terminal();
  const ask = vi.fn();
  const told = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const wanted = {
    id: 'p',
    group: 'g',
    tool: 'Bash',
    reason: 'Why.',
    stillNeeded: '2 approvals from platform',
  };
  new ApprovalsWatch(shown.screen, { ask, withdraw() {} }).open(wanted);
  const text = told.mock.calls.join('');
  told.mockRestore();
  expect(text).toContain('Waiting for 2 approvals from platform');
  expect(ask).not.toHaveBeenCalled();
});
