import { expect, it } from 'vitest';
import { slackMessage } from '../../src/notifications/slack/message.js';
import { isSignedBySlack } from '../../src/notifications/slack/signature.js';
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

it("takes the signed example in Slack's guide to verifying requests, unless it is changed or stale", () => {
  const secret = '8f742231b10e8888abcd99yyyzzz85a5';
  const body =
    'token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c';
  const signature = 'v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503';
  const example = { timestamp: '1531420618', signature, body: Buffer.from(body) };
  const check = (changes: object, seconds = 0) =>
    isSignedBySlack({ ...example, ...changes }, secret, (1_531_420_618 + seconds) * 1000);
  expect([check({}), check({}, 300)]).toEqual([true, true]);
  expect([
    check({}, 301),
    check({}, -301),
    check({ body: Buffer.from(`${body}&`) }),
    check({ timestamp: '1531420619' }),
    check({ timestamp: '' }),
    check({ signature: signature.slice(0, -2) }),
  ]).not.toContain(true);
});
