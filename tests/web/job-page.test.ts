// A job's controls, figures and logs, on its page and through the API and the CLI.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { describe, expect, it } from 'vitest';
import type { JobView } from '../../src/client/index.js';
import { numbered, repository } from '../jobs/repository.js';
import { signs } from '../jobs/signs.js';
import { remotes } from '../jobs/whole/remotes.js';
import { accessibilityFaults, noBrowser, PHONE, runningBrowser } from '../support/browser.js';
import { finishItem, runningService } from '../support/running-service.js';
import { phoneFaults } from './phone.js';

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';

const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });
const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const figures = (page: Page) => expect.poll(() => page.locator('.figures > div').allTextContents());
const logOf = (page: Page) => expect.poll(() => page.getByRole('group', { name: 'Log' }).textContent());

describe.skipIf(noBrowser())("a job's page", () => {
  const world = runningService();
  const browser = runningBrowser(world);

  it('keeps a paused job paused through a double click and a retry, and says that items were cancelled', async () => {
    const { jobs } = world.client;
    const { until, see, folder } = signs(world);
    const job = await repository(world, numbered(3)).start({
      isolation: 'none',
      branch: undefined,
      concurrency: 1,
      steps: [{ name: 'only', run: `touch ${folder}/$ITEM; [ $ITEM != f00 ]; ${until('never')}` }],
    });
    await see('f01');
    const page = await browser.open(`#/jobs/${job}`);
    const posted: string[] = [];
    page.on('request', (it) => it.method() === 'POST' && posted.push(it.url().replace(/.*\//, '')));
    await button(page, 'Pause').click();
    // The second click of a slow double click lands on what has taken the button's place.
    await button(page, 'Resume').click({ trial: true });
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await button(page, 'Retry 1 failed').click();
    await page.getByText('They will run again when the job is resumed.').waitFor();
    expect(posted).toEqual(['pause', 'retry']);
    expect(await jobs.get(job)).toMatchObject({ status: 'paused', counts: { failed: 0, pending: 2 } });
    expect(await jobs.retry(job)).toMatchObject({ status: 'paused', reason: 'A person paused it.' });
    const resumed = await world.service.cli(['job', 'retry', job, '--resume', '--detach', '--json']);
    expect(resumed.json).toMatchObject({ status: 'running' });

    const { stdout } = await world.service.cli(['job', 'cancel', job]);
    expect(stdout).toContain('0 of 3 succeeded, 1 cancelled, 2 not begun');
    expect(stdout).not.toContain('failed');
    expect(await jobs.get(job)).toMatchObject({
      counts: { failed: 0, cancelled: 1 },
      steps: [{ failed: 0 }],
    });
    expect(await jobs.items(job, { status: 'cancelled' })).toMatchObject([
      { key: 'f01', status: 'cancelled' },
    ]);
    expect(await jobs.items(job, { status: 'failed' })).toEqual([]);
    expect(await jobs.failures(job)).toEqual({ groups: [], omitted: 0 });
    expect((await jobs.states(job)).states).toBe('pcp');
    expect((await jobs.history(job)).intervals.filter(({ failed }) => failed > 0)).toEqual([]);
    await figures(page).toEqual(expect.arrayContaining(['Failed0', 'Cancelled1']));
    await button(page, 'cancelled 1').click();
    await page.getByRole('link', { name: 'f01 cancelled' }).waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
  });

  it('keeps a job with many repositories paused through a retry', async () => {
    const { jobs } = world.client;
    const { add, start } = remotes(world);
    const { until, give, folder } = signs(world);
    const run = `if [ $ITEM = a ]; then [ -e ${folder}/go ]; else ${until('go')}; fi`;
    const job = await start({ repos: { list: [add('a', { x: '' }), add('b', { x: '' })] }, task: { run } });
    await expect.poll(async () => (await jobs.get(job)).counts).toMatchObject({ failed: 1, running: 1 });
    await jobs.pause(job);
    expect((await jobs.retry(job)).status).toBe('paused');
    give('go');
    await expect.poll(async () => (await jobs.get(job)).counts).toMatchObject({ unchanged: 1, pending: 1 });
    await jobs.resume(job);
    expect(await jobs.wait(job)).toMatchObject({ status: 'completed', counts: { unchanged: 2 } });
  });

  it('says where a fix must go, and syncs before a retry', async () => {
    const { jobs } = world.client;
    const text = 'items: { list: [a] }\nbranch: out\ntask: { run: sh ./codemod.sh }\n';
    const { repo, git } = repository(world, { a: 'old\n', 'codemod.sh': 'exit 1\n' });
    const file = join(world.service.project(), 'my job.yaml');
    writeFileSync(file, `repo: ${repo}\n${text}`);
    const { job } = (await world.service.cli<JobView>(['job', 'run', file, '--json'])).json;
    expect(await jobs.drift(job)).toEqual({ file: { path: file, edited: false }, uncommitted: [] });
    renameSync(repo, `${repo}.away`);
    expect(await jobs.drift(job)).toMatchObject({ unchecked: expect.any(String) });
    renameSync(`${repo}.away`, repo);

    writeFileSync(join(repo, 'codemod.sh'), 'echo fixed > a\n');
    writeFileSync(join(repo, 'another'), '');
    expect((await jobs.drift(job)).uncommitted).toEqual(['codemod.sh']);
    git('add', '-A');
    git('commit', '-qm', 'Fix the codemod');
    writeFileSync(file, `repo: ${repo}\n${text}attempts: 2\n`);
    const { stderr } = await world.service.cli(['job', 'retry', job]);
    expect(stderr).toContain(`holdfast job retry ${job} '${file}'`);
    expect(stderr).toContain("main has 1 commit that the job's branch lacks (codemod.sh, another)");

    const page = await browser.open(`#/jobs/${job}`, { viewport: PHONE });
    await button(page, 'Retry 1 failed').click();
    const dialog = page.getByRole('dialog', { name: 'Retry with the old code?' });
    await dialog.getByText(`holdfast job retry ${job} '${file}'`).waitFor();
    await dialog.getByRole('group', { name: 'Changed in the base' }).getByText('codemod.sh').waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await phoneFaults(page)).toEqual([]);
    await button(dialog, 'Sync, then retry').click();
    await page.getByRole('img', { name: '1 succeeded', exact: true }).waitFor();
    expect(git('show', 'out:a')).toBe('fixed');
    expect((await jobs.drift(job)).base).toBeUndefined();
  });

  it('has true figures when a budget has paused the job, and when it has been raised', async () => {
    const { jobs } = world.client;
    const model = world.model(() => ({ calls: [finishItem('nothing_to_do')] }));
    const spec = { task: { prompt: 'Go' }, model, maxTokens: 10, concurrency: 1 };
    const { job } = await repository(world, numbered(1)).run(spec);
    await expect.poll(async () => (await jobs.get(job)).parked).toBe(1);
    expect(await jobs.items(job, { status: 'parked' })).toMatchObject([{ status: 'parked' }]);
    expect(await jobs.items(job, { status: 'running' })).toEqual([]);
    expect((await jobs.change(job, { maxTokens: 5 })).reason).toContain('is spent (maxTokens 5)');
    const page = await browser.open(`#/jobs/${job}`);
    await figures(page).toEqual(expect.arrayContaining(['Parked1', 'Running0 of at most 1']));
    await page.getByText('Raise it under Limits').waitFor();
    await button(page, 'Limits').click();
    expect(await page.getByLabel('Items at once').inputValue()).toBe('1');
    expect(await page.getByLabel('Budget in tokens').inputValue()).toBe('5');
    await page.getByLabel('Budget in tokens').fill('2000000');
    await button(page, 'Save').click();
    await page.getByText('The budget has been raised (maxTokens 2000000).').waitFor();
    await figures(page).toContain('Budget2M tokens');
    const { stdout } = await world.service.cli(['job', 'status', job]);
    expect(stdout).toMatch(/paused: 0 of 1 succeeded, 1 parked\n[^]*Budget: 2,000,000 tokens/);
    await button(page, 'Resume').click();
    await page.getByRole('img', { name: '1 unchanged', exact: true }).waitFor();
  });

  it('shows the logs of an item, of setup and of finalVerify whole and live, and the final check as a step', async () => {
    const { until, give } = signs(world);
    const lines = Array.from({ length: 40_000 }, (_, n) => `${n + 1}\n`).join('');
    const job = await repository(world, numbered(1)).start({
      setup: 'echo installed | rev',
      task: { run: `echo '${MARKUP}'; seq 40000; ${until('task')}; echo late | rev` },
      finalVerify: `echo checking | rev; ${until('final')}; seq -f 'failure %g' 400; printf %04000d 0; exit 1`,
    });
    const page = await browser.open(`#/jobs/${job}?item=1`, { viewport: PHONE });
    await logOf(page).toContain(`${MARKUP}\n${lines}`);
    expect(await page.locator('dialog :is(img, b)').count()).toBe(0);
    give('task');
    await logOf(page).toContain(`${MARKUP}\n${lines}etal`);
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download').click()]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(`${lines}etal`);
    await button(page, 'Close').click();

    const check = region(page, 'Final check');
    await check.getByText('running').waitFor();
    await check.getByRole('link').click();
    await logOf(page).toContain('gnikcehc');
    give('final');
    await logOf(page).toMatch(/failure 1\n[^]*failure 400\n0{4000}/);
    await page.reload();
    await logOf(page).toContain('failure 200\n');
    expect(await accessibilityFaults(page)).toEqual([]);
    await button(page, 'Close').click();
    await check.getByRole('group', { name: 'Why it failed' }).waitFor();
    expect(await page.locator('.job-banner').textContent()).toBe('finalVerify failed.');
    expect((await check.boundingBox())?.height).toBeLessThan(PHONE.height / 2);
    expect((await world.client.jobs.get(job)).reason?.length).toBeLessThan(1000);

    await region(page, 'Setup').getByRole('link').click();
    await logOf(page).toContain('dellatsni');
    await page.evaluate(`location.hash = '#/jobs/${job}?item=1'`);
    await button(page, 'Show its log').click();
    await logOf(page).toContain('etal');
  });
});
