// Usage from real work, and what holds for every page of the console. They share the work that is seeded here.
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import type { Page } from 'playwright-core';
import { beforeAll, describe, expect, it } from 'vitest';
import { repository } from '../jobs/repository.js';
import { accessibilityFaults, noBrowser, PHONE, runningBrowser } from '../support/browser.js';
import { bash, finishItem, runningService, write } from '../support/running-service.js';
import { phoneFaults } from './phone.js';

const LONG = 'packages/billing/src/components/widgets/a-folder-with-a-rather-long-name/module-07.js';
const JOB_NAME = '=SUM(1), <b>é</b>';
const usage = { inputTokens: 1_000_000, outputTokens: 100_000 };
const world = runningService();
const seeded = { repo: '', other: '', job: '', script: '', priced: '', unpriced: '', worker: '' };

beforeAll(async () => {
  const small = { inputTokens: 1000, outputTokens: 100 };
  const helper = {
    name: 'Agent',
    input: { description: 'Look', prompt: 'Look around', isolation: 'worktree' },
  };
  const priced = world.model(({ prompt, step }) =>
    prompt.includes('Delegate') && step === 0
      ? { calls: [helper], usage: small }
      : { text: `See ${LONG}`, usage: small },
  );
  const worker = world.model(() => ({ calls: [finishItem('nothing_to_do')], usage: small }));
  const unpriced = world.model([{ text: 'Hello', usage }]);
  const price = { input: 1000, output: 10_000 };
  const settings = JSON.stringify({ prices: { [priced]: price, [worker]: price } });
  const settingsFile = join(world.service.project({ 'prices.json': settings }), 'prices.json');
  const { repo } = repository(world, { [LONG]: 'old\n' });
  const other = world.service.project();
  const source = `export const meta = { name: 'audit', description: 'Looks around' };
    await parallel(Array.from({ length: 11 }, (_, n) => () => agent('Part ' + n, { label: 'part-' + n })));`;
  const { script } = await world.client.scripts.submit({ cwd: other, source, model: priced, settingsFile });
  const spec = { name: JOB_NAME, repo, branch: 'out', model: worker, task: { prompt: 'Fix {{item}}' } };
  const { job } = await world.client.jobs.submit({ spec, items: [{ key: LONG }], settingsFile });
  await Promise.all([
    world.turn({
      cwd: join(repo, 'packages'),
      session: 'lead',
      prompt: 'Delegate',
      model: priced,
      settingsFile,
      allow: ['Agent'],
    }),
    world.turn({ cwd: other, session: 'doomed', prompt: 'Hello', model: unpriced }),
    world.client.jobs.wait(job),
    world.client.scripts.wait(script),
  ]);
  await world.client.sessions.delete('doomed');
  Object.assign(seeded, { repo, other, job, script, priced, unpriced, worker });
});

describe('usage', () => {
  it('counts each request once: of sub-agents in worktrees, jobs, scripts and deleted sessions', async () => {
    const { repo, other, job, script, priced, unpriced, worker } = seeded;
    const { rows, total } = await world.client.usage.report({ by: ['model', 'project', 'job'] });
    const asked = world.requestsTo(worker).length;
    expect(rows).toMatchObject([
      {
        model: priced,
        project: other,
        job: script,
        jobKind: 'script',
        jobName: 'audit',
        requests: 11,
        cost: 22,
      },
      { model: priced, project: repo, requests: 3, cost: 6 },
      {
        model: worker,
        project: repo,
        job,
        jobKind: 'job',
        jobName: JOB_NAME,
        requests: asked,
        cost: 2 * asked,
      },
      { model: unpriced, project: other, ...usage, unpriced: 1 },
    ]);
    expect(total.requests).toBe(world.mock.requests.length);
  });

  it('is shown at the terminal in its time zone, and as CSV that is safe in a spreadsheet', async () => {
    const [shown, csv] = await Promise.all([
      world.service.cli(['usage'], { env: { TZ: 'Asia/Tokyo' } }),
      world.service.cli(['usage', '--csv', '--by', 'job', '--project', '.'], {
        cwd: join(seeded.repo, 'packages'),
      }),
    ]);
    expect(shown.stdout).toMatch(
      /\(Asia\/Tokyo\): [\d,]+ tokens, cost \d+\.00\+\nThe cost leaves out 1 request /,
    );
    expect(shown.stdout).toMatch(
      /DAY\n[^]*MODEL\n[^]*no price +1 +1,000,000 +100,000 [^]*PROJECT\n[^]*JOB\n.*audit \(/,
    );
    expect(parse(csv.stdout, { bom: true, columns: true })).toMatchObject([
      { job: '', cost: '6', tokens: '3300' },
      { job: seeded.job, jobName: `'${JOB_NAME}` },
    ]);
  });
});

describe.skipIf(noBrowser())('the console', () => {
  const browser = runningBrowser(world);
  const phone = { viewport: PHONE, hasTouch: true };
  const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
  const tab = (page: Page, name: string) =>
    page.getByRole('navigation', { name: 'Sections' }).getByRole('link', { name });

  it('shows usage, and narrows it by a row', async () => {
    const page = await browser.open('#/usage', { timezoneId: 'Asia/Tokyo' });
    const total = page.getByRole('region', { name: 'Total' });
    await total.getByText('The cost leaves out 1 request').waitFor();
    await page.getByRole('region', { name: 'By job' }).getByText(JOB_NAME).waitFor();
    await page.getByText('Days as in Asia/Tokyo').waitFor();
    await button(page, '7 days').click();
    await page.getByRole('link', { name: /^audit/ }).click();
    await total.getByText('22.00', { exact: true }).waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    await tab(page, 'Jobs').click();
    await tab(page, 'Usage').click();
    await total.getByText('22.00', { exact: true }).waitFor();
    expect(new URL(page.url()).hash).toBe(`#/usage?since=7d&job=${seeded.script}`);
  });

  it('keeps the filter and the page through a visit to an agent and a reload', async () => {
    const page = await browser.open(`#/scripts/${seeded.script}`);
    const agents = page.getByRole('region', { name: 'Agents' });
    await button(page, 'succeeded 11').click();
    await agents.getByRole('button', { name: 'Next' }).click();
    await agents.getByRole('link', { name: /part-10/ }).click();
    await page.waitForURL(/#\/sessions\//);
    await page.goBack();
    await page.reload();
    await agents.getByRole('link', { name: /part-10/ }).waitFor();
    expect(await button(page, 'succeeded 11').getAttribute('aria-pressed')).toBe('true');
    await button(page, 'all').click();
    await agents.getByRole('link', { name: /part-0/ }).waitFor();
  });

  it('keeps an unsent message through another page and a reload, in its own tab, until a sign-out in any', async () => {
    const { token } = await world.client.tokens.create({ name: 'writer', role: 'operator' });
    const signIn = async (tabOf: Page) => {
      await tabOf.getByLabel('Token').fill(token);
      await button(tabOf, 'Sign in').click();
    };
    const message = (tabOf: Page) => tabOf.getByRole('textbox', { name: 'Message' });
    const page = await browser.blank();
    await page.goto(`${(await world.service.endpoint()).url}/#/sessions/lead`);
    await signIn(page);
    await message(page).fill('Half a thought');
    await tab(page, 'Jobs').click();
    await page.goBack();
    await page.reload();
    expect(await message(page).inputValue()).toBe('Half a thought');

    const other = await page.context().newPage();
    await other.goto(page.url());
    expect(await message(other).inputValue()).toBe('');
    await button(other, 'Sign out').click();
    await expect.poll(() => page.evaluate('JSON.stringify(sessionStorage)')).not.toContain('thought');
    await signIn(page);
    expect(await message(page).inputValue()).toBe('');
  });

  it('on a phone, says who is signed in, and every page fits and has targets of 44 px', async () => {
    await world.submit({ cwd: seeded.repo, session: 'asks', calls: [bash(`touch ${LONG}`)] });
    const [request] = await world.approvals('asks');
    await world.submit({ cwd: seeded.repo, session: 'denied', calls: [write(`${LONG}.new`, 'new\n')] });
    const [denied] = await world.approvals('denied');
    await world.client.approvals.decide(denied!.id, { behavior: 'deny', reason: `Not ${LONG}` });
    const page = await browser.open('#/nowhere', phone);
    await page.getByRole('banner').getByText('local').waitFor();
    const sections = await page.getByRole('navigation', { name: 'Sections' }).getByRole('link').all();
    const routes = [
      ...(await Promise.all(sections.map((link) => link.getAttribute('href')))),
      '#/nowhere',
      `#/inbox/${request!.group}`,
      `#/jobs/${seeded.job}`,
      `#/decisions/${denied!.id}`,
      `#/jobs/${seeded.job}?item=1&log=item`,
      `#/jobs/${seeded.job}?patterns=open`,
      `#/scripts/${seeded.script}`,
      '#/sessions?search=module',
      '#/sessions?dialog=start',
      '#/sessions/lead',
      '#/sessions/lead?dialog=rename',
      ...['timeline', 'agents', 'changes', 'tasks', 'artifacts'].map(
        (view) => `#/sessions/lead?view=${view}`,
      ),
    ];
    const faults: string[] = [];
    for (const route of routes) {
      await page.goto(new URL(route!, page.url()).href);
      await page.reload();
      await page.locator('h1').first().waitFor();
      await expect.poll(() => page.locator('.loading').count()).toBe(0);
      faults.push(...(await phoneFaults(page)).map((fault) => `${route}: ${fault}`));
    }
    expect(faults).toEqual([]);
  });

  it("on a phone, a list shows a long path's file name whole", async () => {
    const path = LONG.replace('module-07', 'module-08');
    await world.submit({ cwd: seeded.repo, session: 'writes', calls: [write(path, 'new\n')] });
    const [request] = await world.approvals('writes');
    const page = await browser.open('#/inbox', phone);
    const seesName = async (route: string) => {
      await page.goto(new URL(route, page.url()).href);
      const name = page.getByText('/module-08.js', { exact: true });
      const line = page.locator('.path', { has: name });
      await expect.poll(() => line.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
      const { x, width } = (await name.boundingBox())!;
      expect(x + width, route).toBeLessThan(PHONE.width);
    };
    await seesName('#/inbox');
    await world.client.approvals.decide(request!.id, { behavior: 'deny' });
    await seesName('#/decisions');
    await seesName('#/sessions/writes?view=timeline');
  });

  it('on a phone, a toast covers no control, and a double tap on its close button does nothing else', async () => {
    const page = await browser.open('#/sessions/lead', phone);
    const error = { code: 'conflict', message: 'A long reason, which takes several lines. '.repeat(5) };
    await page.route('**/v1/sessions/lead/messages', (route) =>
      route.fulfill({ status: 409, json: { error } }),
    );
    await page.getByRole('textbox', { name: 'Message' }).fill('Go on');
    await button(page, 'Send').tap();
    const close = (await button(page, 'Dismiss').boundingBox())!;
    const toast = (await page.locator('.toast').boundingBox())!;
    for (const control of await page.locator('a:visible, button:visible:not(.toast *)').all()) {
      const { x, y } = (await control.boundingBox())!;
      const isClear = x >= toast.x + toast.width || y >= toast.y + toast.height;
      expect(isClear, await control.innerHTML()).toBe(true);
    }
    const address = page.url();
    await page.mouse.dblclick(close.x + close.width / 2, close.y + close.height / 2);
    await page.getByRole('banner').getByText('local').waitFor();
    expect(page.url()).toBe(address);
  });
});
