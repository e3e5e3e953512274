import { createHmac } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { answerPress } from '../../src/notifications/slack/press.js';
import { startReceiver } from '../support/receiver.js';
import { startLoneApi } from './lone-api.js';

vi.mock(import('../../src/notifications/slack/press.js'), { spy: true });

test('Slack is answered while a decision is still under way, and the person is told if it then fails', async () => {
  const [api, slack] = [await startLoneApi(), await startReceiver()];
  onTestFinished(() => api.stop().then(slack.close));
  const slackSigningSecret = 'a-signing-secret-of-this-test';
  await api.client.webhooks.add({ url: slack.url, format: 'slack', slackSigningSecret });
  let fail = (_error: Error) => {};
  vi.mocked(answerPress).mockReturnValue(new Promise((_resolve, reject) => (fail = reject)));

  const actions = [{ action_id: 'holdfast_approve', value: 'a_1' }];
  const payload = { type: 'block_actions', user: { id: 'U001' }, response_url: slack.url, actions };
  const body = new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', slackSigningSecret).update(`v0:${timestamp}:${body}`).digest('hex');
  const headers = { 'x-slack-request-timestamp': timestamp, 'x-slack-signature': `v0=${signature}` };
  expect((await fetch(`${api.url}/slack/actions`, { method: 'POST', headers, body })).status).toBe(200);
  expect(slack.received).toEqual([]);

  fail(new Error('The store is away'));
  await expect.poll(() => JSON.stringify(slack.bodies())).toMatch(/ephemeral.*Press the button again/);
});
