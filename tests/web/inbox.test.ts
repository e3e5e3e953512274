import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterEach, describe, expect, test } from 'vitest';
import type { TurnRequest } from '../../src/client/index.js';
import { accessibilityFaults, noBrowser, PHONE, runningBrowser } from '../support/browser.js';
import { bash, runningService, write } from '../support/running-service.js';
import { phoneFaults } from './phone.js';

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const card = (page: Page) => page.getByRole('article');
/** Waits until the open request shows this text and takes a decision. */
async function ready(page: Page, text: string) {
  await card(page)
    .filter({ hasText: text })
    .getByRole('button', { name: 'Deny…', disabled: false })
    .waitFor();
}

describe.skipIf(noBrowser())('the console', () => {
  const world = runningService();
  const browser = runningBrowser(world);
  const turns: string[] = [];

  async function ask(call: object, request: TurnRequest = {}) {
    const cwd = request.cwd ?? world.service.project();
    const { session, turn } = await world.submit({ cwd, calls: [call], ...request });
    turns.push(turn);
    const [approval] = await world.approvals(session);
    const result = async () => (await world.client.turns.wait(turn)).results?.[0];
    return { ...approval!, cwd, result, route: `#/inbox/${approval!.group}` };
  }
  const waiting = async () => (await world.client.approvals.list()).map(({ summary }) => summary);

  afterEach(async () => {
    for (const { id } of await world.client.approvals.list())
      await world.client.approvals.decide(id, { behavior: 'deny' });
    await Promise.all(turns.splice(0).map((turn) => world.client.turns.wait(turn)));
  });

  test('"holdfast ui" signs in once, and a request that bubbles up from a sub-agent is approved', async () => {
    const link = (await world.service.cli(['ui', '--print'])).stdout.trim();
    const page = await browser.blank();
    await page.goto(link);
    await page.getByText('Nothing is waiting').waitFor();
    expect(page.url()).not.toContain('code');

    const model = world.model([{ calls: [bash('touch built')] }, { text: 'done' }]);
    const asked = await ask(
      { name: 'Agent', input: { description: 'build it', prompt: 'go', model } },
      { session: 'nightly' },
    );
    await ready(page, 'nightly › general-purpose: build it');
    await expect.poll(() => page.title()).toBe('(1) Inbox · Holdfast');
    expect(await card(page).innerText()).toContain(asked.reason);
    expect(await accessibilityFaults(page)).toEqual([]);
    await button(page, 'Approve').click();
    expect(await asked.result()).toMatchObject({ isError: false });
    expect(existsSync(join(asked.cwd, 'built'))).toBe(true);
    await expect.poll(() => page.title()).toBe('Inbox · Holdfast');

    const token = await page.evaluate<string>(`localStorage['holdfast.token']`);
    await button(page, 'Sign out').click();
    const me = () => fetch(new URL('/v1/me', link), { headers: { authorization: `Bearer ${token}` } });
    await expect.poll(async () => (await me()).status).toBe(401);
    await page.goto(link);
    await page.getByText('This link did not sign you in').waitFor();
  });

  test('keys edit, deny and grant, and a key pressed twice decides one request', async () => {
    const [first, second, third, fourth] = [
      await ask(bash('touch one')),
      await ask(bash('touch two')),
      await ask(bash('touch three')),
      await ask(bash('touch four')),
    ];
    const page = await browser.open('#/inbox');
    await ready(page, 'touch one');
    await page.keyboard.press('?');
    await page.getByRole('dialog').getByText('Deny, with a reason').waitFor();
    await page.keyboard.press('a');
    await page.keyboard.press('Escape');
    await page.keyboard.press('e');
    await page.getByLabel('command').fill('touch edited');
    await page.keyboard.press('Control+Enter');
    await first.result();
    expect(['one', 'edited'].map((name) => existsSync(join(first.cwd, name)))).toEqual([false, true]);

    await ready(page, 'touch two');
    // Presses the key again at the very moment that the next request is drawn.
    await page.evaluate(`new MutationObserver((_, observer) => {
      if (!document.querySelector('article')?.textContent.includes('touch three')) return;
      observer.disconnect();
      document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'a', bubbles: true }));
    }).observe(document.body, { childList: true, subtree: true })`);
    await page.keyboard.down('a');
    await ready(page, 'touch three');
    // Still held, so this is the keyboard's own repeat.
    await page.keyboard.down('a');
    await page.keyboard.up('a');
    expect(await second.result()).toMatchObject({ isError: false });

    await page.keyboard.press('j');
    await ready(page, 'touch four');
    await page.keyboard.press('d');
    await page.getByLabel('Reason').pressSequentially('a bad idea');
    await page.keyboard.press('Control+Enter');
    expect((await fourth.result())?.content).toContain('a bad idea');

    await ready(page, 'touch three');
    await page.keyboard.press('g');
    await page.getByLabel('Rule', { exact: true }).fill('Bash(touch t*)');
    await page.getByText('1 waiting call would run now').waitFor();
    await page.keyboard.press('Control+Enter');
    await third.result();
    await button(page, 'Grants').click();
    await page.getByRole('listitem').filter({ hasText: 'Bash(touch t*)' }).getByText('Revoke').click();
    await expect.poll(() => world.client.grants.list()).toEqual([]);
  });

  test('"all" leaves out what came later, and what someone else decided stays and says so', async () => {
    const cwd = world.service.project();
    const touch = (name: string) => ask(bash(`touch ${name}`), { cwd });
    const first = await touch('a');
    await touch('b');
    await touch('c');
    const page = await browser.open(first.route);
    await ready(page, 'touch a');
    await touch('late');
    await page.getByText('1 more request joined this group').waitFor();
    const { group } = first;
    expect(await world.client.approvals.groups()).toMatchObject({
      groups: [{ group, count: 4, summary: 'touch a' }],
      total: { requests: 4, groups: 1 },
    });

    await page.keyboard.press('d');
    await world.client.approvals.decide(first.id, { behavior: 'deny', by: 'ci', reason: 'not now' });
    await page.getByRole('dialog').getByText('Already denied by local (ci): not now').waitFor();
    await page.keyboard.type('not a');
    expect(await page.getByLabel('Reason').inputValue()).toBe('not a');
    await page.keyboard.press('Escape');
    await page.keyboard.press('a');
    await button(page, 'Next').click();
    await button(page, 'Approve all 2…').click();
    expect(await page.getByRole('dialog').locator('pre').allInnerTexts()).toEqual(['touch b', 'touch c']);
    await button(page, 'Approve all 2').click();
    await ready(page, 'touch late');
    expect(await waiting()).toEqual(['touch late']);
  });

  test('markup stays text, and hidden characters are shown', async () => {
    const content = '<img src=x onerror="alert(1)"><b>bold</b>\nadmin\u202e\u200b\u001b[2K\n';
    const asked = await ask(write('<i>page.html', content));
    const page = await browser.open(asked.route, { colorScheme: 'dark' });
    await ready(page, '<i>page.html');
    expect(await page.locator('.diff-line.added bdi').allInnerTexts()).toEqual([
      '+<img src=x onerror="alert(1)"><b>bold</b>',
      '+adminU+202E U+200B U+001B[2K',
    ]);
    expect(await page.locator('main :is(img, b, i)').count()).toBe(0);
    expect(await accessibilityFaults(page)).toEqual([]);

    // The policy is a second line of defence, and the harness hears of a breach.
    await expect(page.evaluate(`document.body.innerHTML = '<b>'`)).rejects.toThrow('TrustedHTML');
    await expect.poll(() => browser.faults.splice(0).join()).toContain('require-trusted-types-for');

    await button(page, 'Edit…').click();
    await page.getByLabel('file_path').fill('page.html');
    await button(page, 'Approve as edited').click();
    await asked.result();
    expect(readFileSync(join(asked.cwd, 'page.html'), 'utf8')).toBe(content);
  });

  test('on a phone, a link leads through sign-in to a question, and on to a plan', async () => {
    const options = [{ label: 'SQLite' }, { label: 'PostgreSQL' }];
    const question = await ask({
      name: 'AskUserQuestion',
      input: { questions: [{ question: 'Which store?', header: 'Store', options }] },
    });
    const plan = await ask({ name: 'ExitPlanMode', input: { plan: 'Step\n'.repeat(80) } }, { mode: 'plan' });
    const { token } = await world.client.tokens.create({ name: 'on-call', role: 'approver' });
    const page = await browser.blank({ viewport: PHONE });
    await page.goto(`${(await world.service.endpoint()).url}/${question.route}`);
    await page.getByLabel('Token').fill(` ${token} `);
    await button(page, 'Sign in').click();
    await page.getByLabel('PostgreSQL').check();
    expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain(token);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width);
    await button(page, 'Send answer').click();
    expect((await question.result())?.content).toContain('PostgreSQL');
    expect((await world.client.approvals.get(question.id)).decision?.by).toBe('on-call');

    await page.getByText('This request goes on below').waitFor();
    await page.getByLabel('Mode after the plan').selectOption('acceptEdits');
    await button(page, 'Approve plan').click();
    expect((await plan.result())?.content).toContain('acceptEdits');
  });

  test('a viewer has no button that decides, and is signed out when the token is revoked', async () => {
    const asked = await ask(bash('touch seen'));
    const { token } = await world.client.tokens.create({ name: 'wallboard', role: 'viewer' });
    const page = await browser.open(asked.route, { token });
    await card(page).getByText('but not decide them').waitFor();
    expect(await card(page).getByRole('button').count()).toBe(0);
    await world.client.tokens.revoke('wallboard');
    await page.getByText('expired or was revoked').waitFor();
  });

  test('a decision that comes too late says who was first', async () => {
    const asked = await ask(bash('touch raced'));
    const page = await browser.open(asked.route);
    await page.route('**/decision', async (route) => {
      await world.client.approvals.decide(asked.id, { behavior: 'deny', by: 'ci' });
      await route.continue();
    });
    await button(page, 'Approve').click();
    expect(await page.getByText('came too late').innerText()).toContain('Already denied by local (ci)');
  });

  test('it says when the service is away, and catches up when it is back', async () => {
    const asked = await ask(bash('touch before'));
    const page = await browser.open(asked.route);
    await ready(page, 'touch before');
    await world.service.kill('api');
    await page.getByText('Disconnected.').waitFor();
    expect(await button(page, 'Approve').isDisabled()).toBe(true);

    await page.context().setOffline(true);
    await world.revive();
    await world.client.approvals.decide(asked.id, { behavior: 'deny' });
    await ask(bash('touch after'));
    await page.context().setOffline(false);
    await page.getByRole('link', { name: 'touch after' }).waitFor();
    await card(page).getByText('Already denied').waitFor();
    expect(await page.getByText('Disconnected.').count()).toBe(0);
  });

  test("a group's token gets only an inbox, which shows the count as it grows, and a link's page decides too", async () => {
    const approvalPolicies = [{ match: 'Bash(touch *)', from: 'finance', quorum: 3, expireAfter: '2d' }];
    const cwd = world.service.project({ '.claude/settings.json': JSON.stringify({ approvalPolicies }) });
    await ask(bash('touch unrelated'));
    await ask(bash('touch older'), { cwd, trust: true });
    const asked = await ask(bash('touch paid'), { cwd, trust: true });
    const tokens = [];
    for (const name of ['approver-1', 'approver-2', 'approver-3'])
      tokens.push((await world.client.tokens.create({ name, role: 'approver', groups: ['finance'] })).token);

    const page = await browser.open(`${asked.route}?request=${asked.id}`, { token: tokens[0] });
    await ready(page, 'touch paid');
    expect(
      await page.getByRole('navigation', { name: 'Sections' }).getByRole('link').allInnerTexts(),
    ).toEqual([expect.stringMatching(/^Inbox\s*2$/), 'Decisions']);
    expect(await page.locator('main').innerText()).not.toMatch(/unrelated|Grant/);
    expect(await card(page).innerText()).toMatch(/finance\s+0 of 3.*Expires/s);
    expect(await accessibilityFaults(page)).toEqual([]);
    await button(page, 'Approve').click();
    await page.getByText('Not approved yet. Still needed: 2 more approvals from finance.').waitFor();

    const again = await browser.open(`${asked.route}?request=${asked.id}`, { token: tokens[0] });
    await card(again).getByText('You have approved this.').waitFor();
    expect(await button(again, 'Approve').isDisabled()).toBe(true);
    const [second, third] = await world.client.approvalLinks.create(asked.id);
    const mail = await browser.blank({ viewport: PHONE });
    await mail.goto(second!.url);
    expect(await mail.locator('pre').first().innerText()).toBe('touch paid');
    expect(await accessibilityFaults(mail)).toEqual([]);
    await button(mail, 'Approve').click();
    await mail.getByText('Your approval is counted').waitFor();
    await card(again).getByText('Approved by approver-1, approver-2.').waitFor();
    await mail.goto(third!.url);
    await button(mail, 'Approve').click();
    expect(await asked.result()).toMatchObject({ isError: false });
  });

  test("a request's link leads to the inbox, and later to what ran, which the history finds", async () => {
    const asked = await ask(bash('touch drafted'), { session: 'linked' });
    const page = await browser.open('#/sessions/linked');
    await page.getByRole('link', { name: 'Open the request' }).click();
    await ready(page, 'touch drafted');
    await button(page, 'Edit…').click();
    await page.getByLabel('command').fill('touch corrected');
    await button(page, 'Approve as edited').click();
    await asked.result();
    await world.client.approvals.decide((await ask(bash('touch refused'))).id, {
      behavior: 'deny',
      reason: '<b>no</b>',
    });

    await page.getByRole('link', { name: 'Decisions' }).click();
    const rows = page.getByRole('list', { name: 'Decisions' }).getByRole('link');
    await rows.filter({ hasText: '<b>no</b>' }).waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.getByRole('combobox', { name: 'Decision' }).selectOption('edited');
    await page.getByRole('searchbox').fill('DRAFTED');
    await page.waitForURL(/search=/);
    await page.getByLabel('From').fill('2001-01-01');
    await page.reload();
    await expect
      .poll(() => rows.allInnerTexts())
      .toEqual([expect.stringMatching(/touch corrected.*ran.*approved as edited.*local/s)]);
    await rows.click();
    await card(page).getByText('Edited by local').waitFor();
    expect(page.url()).toContain(`#/decisions/${asked.id}`);
    expect(await card(page).locator('pre:visible').allInnerTexts()).toEqual(['touch corrected']);
    await card(page).getByText('What the agent had asked for').click();
    await card(page).getByText('touch drafted', { exact: true }).waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.setViewportSize(PHONE);
    expect(await phoneFaults(page)).toEqual([]);
    await page.goBack();
    await page.getByLabel('To', { exact: true }).fill('2001-01-02');
    await page.getByText('No decision matches').waitFor();
  });

  test("an unsent answer is kept, and gives way to someone else's", async () => {
    const options = [{ label: 'SQLite' }, { label: 'PostgreSQL' }];
    const asked = await ask({
      name: 'AskUserQuestion',
      input: { questions: [{ question: 'Which store?', header: 'Store', options }] },
    });
    const page = await browser.open(asked.route);
    await page.getByLabel('Or in your own words').fill('Flat files');
    await page.getByRole('link', { name: 'Jobs' }).click();
    await page.goBack();
    await page.reload();
    expect(await page.getByLabel('Or in your own words').inputValue()).toBe('Flat files');
    await page.getByLabel('SQLite').check();
    await world.client.approvals.decide(asked.id, {
      behavior: 'allow',
      by: 'lead',
      answers: { 'Which store?': 'PostgreSQL' },
    });
    await card(page).getByText('Answered by local (lead)', { exact: true }).waitFor();
    expect(await card(page).innerText()).toContain('PostgreSQL');
    expect(await card(page).innerText()).not.toContain('SQLite');
  });

  test('a grant refuses a misspelt tool, counts the later requests that it will run, and is revoked once', async () => {
    const cwd = world.service.project();
    const rules = { cwd, ask: ['Bash(echo *)'] };
    const first = await ask(bash('echo a'), rules);
    const model = world.model([
      { calls: [bash('touch gate')] },
      { calls: [bash('echo a')] },
      { text: 'done' },
    ]);
    const agent = {
      name: 'Agent',
      input: { description: 'late', prompt: 'go', model, run_in_background: true },
    };
    const { session } = await world.submit({ ...rules, calls: [agent, bash('echo a')] });
    const gate = (await world.approvals(session, 2)).find(({ summary }) => summary === 'touch gate')!;
    const page = await browser.open(first.route);
    await ready(page, 'echo a');
    await page.keyboard.press('g');
    await page.getByLabel('Rule', { exact: true }).fill('Bsh(echo *)');
    await page.getByText('Did you mean Bash?').waitFor();
    expect(await button(page, 'Approve and grant').isDisabled()).toBe(true);
    await page.getByLabel('Rule', { exact: true }).fill('Bash(echo *)');
    await page.getByLabel('All 2 in this group').check();
    await page.getByText('2 waiting calls would run now.').waitFor();
    await world.client.approvals.decide(gate.id, { behavior: 'allow' });
    await page.getByText('3 waiting calls would run now: 2 that you approve, and 1 more').waitFor();
    await button(page, 'Approve all 2 and grant').click();
    await page.getByText('That released 1 more.').first().waitFor();
    await button(page, 'Grants').click();
    await button(page, 'Revoke in all 2').click();
    await expect.poll(() => world.client.grants.list()).toEqual([]);
  });

  test('an edit whose file has changed is shown as out of date, before and after', async () => {
    const asked = await ask(write('late.txt', 'mine\n'));
    writeFileSync(join(asked.cwd, 'late.txt'), 'theirs\n');
    const page = await browser.open(`#/decisions/${asked.id}`);
    await card(page).getByText('Out of date').waitFor();
    await button(page, 'Approve anyway').click();
    await page.getByRole('log').getByText('Nothing is written').waitFor();
    expect(await page.getByRole('log').innerText()).not.toContain('Approved');
    await asked.result();
    await page.getByRole('link', { name: 'Decisions' }).click();
    await page.getByRole('link', { name: /late\.txt.*wrote nothing.*out of date/ }).waitFor();
  });

  test('a decision that hangs ends in an error, and "Deny all" outlasts the open request', async () => {
    const cwd = world.service.project();
    const first = await ask(bash('touch a'), { cwd });
    const second = await ask(bash('touch b'), { cwd });
    await ask(bash('touch c'), { cwd });
    const page = await browser.open(first.route);
    await ready(page, 'touch a');
    await page.keyboard.press('n');
    await page.waitForURL(new RegExp(second.id));
    await page.clock.install();
    await page.reload();
    await ready(page, 'touch b');
    await page.route('**/decision', () => {}, { times: 1 });
    const sent = page.waitForRequest('**/decision');
    await button(page, 'Approve').click();
    await Promise.all([sent, page.getByText('Sending…').waitFor()]);
    await page.clock.fastForward(30_000);
    await page.getByText('did not answer within 30 seconds').waitFor();

    await ready(page, 'touch b');
    await page.keyboard.press('Shift+D');
    await page.getByLabel('Reason').waitFor();
    await world.client.approvals.decide(second.id, { behavior: 'allow' });
    await page.getByText('You can still decide the rest.').waitFor();
    await button(page, 'Deny all 3').click();
    await expect.poll(waiting).toEqual([]);
  });

  test('its files need no token, and come with their policy and caching', async () => {
    const { url } = await world.service.endpoint();
    const page = await fetch(url);
    expect(page.headers.get('content-security-policy')).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    expect(page.headers.get('cache-control')).toBe('no-cache');
    const script = await fetch(`${url}/${/assets\/[\w-]+\.js/.exec(await page.text())?.[0]}`);
    expect(Object.fromEntries(script.headers)).toMatchObject({
      'cache-control': expect.stringContaining('immutable'),
      'x-content-type-options': 'nosniff',
    });
    expect((await fetch(`${url}/assets/absent.js`)).status).toBe(404);
    expect((await fetch(`${url}/assets/..%2F..%2Fworker.js`)).ok).toBe(false);
  });
});
