import { stripVTControlCharacters as bare } from 'node:util';
import fc from 'fast-check';
import picocolors from 'picocolors';
import { expect, test } from 'vitest';
import { Answer } from '../../../src/cli/chat/answer.js';
import { Conversation } from '../../../src/cli/chat/conversation.js';
import { draftOf } from '../../../src/cli/chat/draft.js';
import { frameOf } from '../../../src/cli/chat/frame.js';
import { renderMarkdown } from '../../../src/cli/chat/markdown.js';
import { Page } from '../../../src/cli/chat/page.js';
import { widthOf } from '../../../src/cli/terminal/width.js';
import type { HoldfastEvent } from '../../../src/client/index.js';
import type { EventBody } from '../../../src/store/tables/events.js';

const pageOf = (columns: number, color = false) =>
  new Page({ columns: columns + 1 }, picocolors.createColors(color), () => {});
const render = (source: string, columns = 40) => renderMarkdown(source, pageOf(columns)).join('\n');

const SAMPLE = `Title
=====

Some *words* and \`code\`, with [a link](https://example.com/a) and 漢字漢字漢字.

3. three
   - inner

4. four

> quoted

\`\`\`ts
const a = 1;

\tconst b = 2;
\`\`\`

| Name | Meaning |
| --- | --- |
| 字 | a character of some width |

The end.`;

test('Markdown is laid out for the width', () => {
  expect(render(SAMPLE, 30)).toBe(`Title

Some words and \`code\`, with a
link (https://example.com/a)
and 漢字漢字漢字.

3. three

   • inner
4. four

│ quoted

  const a = 1;

      const b = 2;

Name  Meaning
────  ────────────────────────
字    a character of some
      width

The end.`);
  expect(render('| First | Second |\n|-|-|\n| some long words | more long words |', 20)).toBe(
    'First: some long\nwords\nSecond: more long\nwords',
  );
});

test('however a response is cut into pieces, it is printed as it would be whole, and fits', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 12, max: 60 }), (size, columns) => {
      const page = pageOf(columns, true);
      const answer = new Answer(page);
      for (let at = 0; at < SAMPLE.length; at += size) answer.add(SAMPLE.slice(at, at + size));
      const early = page.takeFinished();
      answer.finish();
      const lines = [...early, ...page.takeFinished()];
      expect(early.length).toBeGreaterThan(10);
      expect(lines).toEqual(renderMarkdown(SAMPLE, page));
      expect(Math.max(...lines.map((line) => widthOf(bare(line))))).toBeLessThanOrEqual(columns);
    }),
    { numRuns: 30 },
  );
});

function conversationOn(page: Page, whole?: string) {
  const lookups = {
    wholeCall: async () => (whole === undefined ? undefined : { input: {}, output: whole }),
    unreadCount: async () => 0,
  };
  const conversation = new Conversation(page, 's', lookups, new Set());
  const see = async (...events: (EventBody & { session?: string })[]) => {
    for (const event of events)
      await conversation.see({
        id: 1,
        at: '2026-01-01T00:00:00Z',
        session: 's',
        turn: 't',
        ...event,
      } as HoldfastEvent);
    return [...page.takeFinished(), ...conversation.liveLines()].join('\n');
  };
  return { conversation, see };
}

test('no control character gets through, wherever it is written', async () => {
  const bad = 'a\u001b[2J\u009b\u0007\u202eb';
  const call = { call: 'c', tool: bad };
  const { see } = conversationOn(pageOf(80));
  const shown = [
    await see(
      { type: 'turn.started', prompt: bad },
      {
        type: 'text.delta',
        text: `${bad} &#x202e; \`${bad}\` [x](${bad})\n\n    ${bad}\n\n|${bad}|\n|-|\n|${bad}|`,
      },
    ),
    await see(
      { type: 'call.started', ...call, summary: bad },
      { type: 'call.progress', ...call, update: { text: bad } },
      { type: 'note.sent', sender: 'person', excerpt: bad },
    ),
    await see(
      { type: 'agent.started', agent: 'a', label: bad, background: false },
      { type: 'call.finished', ...call, excerpt: bad },
      { type: 'notice', text: bad },
      { type: 'turn.finished', status: 'failed', error: bad },
    ),
  ].join('\n');
  expect(shown).toContain('\\u202e');
  expect(shown).not.toMatch(/[^\P{Cc}\n]|\p{Bidi_Control}/u);
});

test('a diff that the event cuts short is shown whole, and a discarded response is said to be', async () => {
  const diff = `Edited.\n--- a\n+++ b\n@@ -1 +1,100 @@\n${'+a line that was added\n'.repeat(99)}+the last`;
  const { see } = conversationOn(pageOf(80), diff);
  const shown = await see(
    { type: 'text.delta', text: 'Half a', first: true },
    { type: 'text.discarded', reason: 'the worker died' },
    { type: 'text.delta', text: 'Whole.', first: true },
    { type: 'call.started', call: 'c', tool: 'Edit', summary: 'Edit a.ts' },
    { type: 'call.finished', call: 'c', tool: 'Edit', excerpt: diff.slice(0, 1000) },
  );
  expect(shown).toMatch(
    /^Half a\n\n\(That answer was discarded: the worker died\)\n\nWhole\.\n\n✓ Edit a\.ts\n {2}│ @@ [^…]*\+the last$/,
  );
});

test('a frame is lower than any window, and has the cursor on the input line', () => {
  const many = Array.from({ length: 50 }, (_, at) => `line ${at}`);
  for (const [columns, rows] of [
    [10, 3],
    [20, 6],
    [80, 24],
  ] as const) {
    const menu = {
      from: 0,
      suggestions: many.map((label) => ({ text: label, label: `${'deep/'.repeat(30)}${label}` })),
    };
    const scene = {
      live: many,
      activity: { text: 'Working '.repeat(9), isUrgent: false },
      draft: draftOf(`${many.join('\n')}\nend`),
      isAnswering: false,
      menu,
      chosen: 20,
      status: [],
    };
    const { lines, cursor } = frameOf(scene, pageOf(columns), rows);
    expect(lines.length).toBeLessThan(rows);
    expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(columns);
    expect(lines[cursor.y]?.slice(2, cursor.x)).toBe('end');
    if (rows > 3) expect(lines.at(-1)).toMatch(/^› ….*ine 20$/);
  }
});
