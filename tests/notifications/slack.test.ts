import { expect, it } from 'vitest';
import { slackMessage } from '../../src/notifications/slack.js';
import { linkBase } from '../../src/notifications/webhooks.js';

function textsFor(text: string) {
  const words = { kind: text, tool: text, summary: text, reason: text, lineage: [text] };
  const data = { group: 'g', approval: 'a', session: text, waiting: 3, ...words };
  const message = slackMessage({ type: 'approval.wanted', timestamp: '', data }, 'https://h.test/#/inbox/g');
  const { text: fallback, blocks } = JSON.parse(JSON.stringify(message));
  const texts: { type: string; text: string }[] = blocks.flatMap(
    (block: { text?: object; elements?: object[] }) => block.text ?? block.elements,
  );
  return { fallback, texts };
}

it("keeps others' words out of every place where Slack reads markup", () => {
  const { fallback, texts } = textsFor('<!channel> <https://x.test|ok> *a* && \u202e\u001b');
  expect(fallback).toBe('3 like requests wait for you');
  expect(texts.filter(({ type }) => type !== 'plain_text')).toEqual([
    { type: 'mrkdwn', text: '<https://h.test/#/inbox/g|Open the inbox>', verbatim: true },
  ]);
  expect(texts[2]?.text).toBe('&lt;!channel&gt; &lt;https://x.test|ok&gt; *a* &amp;&amp; \ufffd\ufffd');
});

it.each(['&', '😀', 'x', ' ', ''])("fits a long run of %j within Slack's limits", (piece) => {
  for (const { text } of textsFor(piece.repeat(5000)).texts) {
    expect(text.trim()).not.toBe('');
    expect(text.length).toBeLessThanOrEqual(3000);
    expect(text.isWellFormed()).toBe(true);
    expect(text).not.toMatch(/&(?!amp;)/);
  }
});

it('links to the public address, without anything that could be a token', () => {
  const HOLDFAST_PUBLIC_URL = ' https://ci:pw@h.test/tools/?token=1#code ';
  expect(linkBase({ HOLDFAST_PUBLIC_URL }, 'http://127.0.0.1:1')).toBe('https://h.test/tools');
  expect(linkBase({}, 'http://127.0.0.1:1')).toBe('http://127.0.0.1:1');
});
