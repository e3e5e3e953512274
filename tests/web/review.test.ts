// Finding, stepping through, grouping and undoing a job's changes, in the console and from the CLI.
import type { Locator, Page } from 'playwright-core';
import { beforeAll, describe, expect, it } from 'vitest';
import { repository } from '../jobs/repository.js';
import { remotes } from '../jobs/whole/remotes.js';
import { accessibilityFaults, noBrowser, PHONE, runningBrowser } from '../support/browser.js';
import { runningService } from '../support/running-service.js';
import { phoneFaults } from './phone.js';

const MARKUP = '<img src=x><b>bold</b>';
const widget = (n: number) =>
  `packages/billing/src/components/widgets/module-${String(n).padStart(2, '0')}.js`;
const FILES = {
  'a[1]*.js': 'log(1);\n',
  'a1.js': 'var one;\n',
  '100%_"b".js': 'log(2);\n',
  'odd.js': `var odd;\nlog('${MARKUP}');\n`,
  ...Object.fromEntries(Array.from({ length: 11 }, (_, n) => [widget(n), n < 2 ? `var v${n};\n` : 'idle\n'])),
};
const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });
const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const listed = (page: Page) => expect.poll(() => page.locator('.item-list .path').allTextContents());
const opened = (page: Page, position: number) =>
  page.getByRole('dialog', { name: `Item ${position}`, exact: true });

describe.skipIf(noBrowser())('reviewing a job', () => {
  const world = runningService();
  const browser = runningBrowser(world);
  let job: string;
  let site: ReturnType<typeof repository>;
  const keys = async (search: string, id = job) =>
    (await world.client.jobs.items(id, { search })).map(({ key }) => key);

  beforeAll(async () => {
    site = repository(world, FILES);
    const run = `text=$(sed -e 's/^var/let/' -e 's/^log/trace/' -e "/<img/s/.*/drop('<b>');/" "$ITEM"); echo "$text" > "$ITEM"`;
    ({ job } = await site.run({ concurrency: 4, task: { run } }));
  });

  it('searches keys for words, taking every sign as itself', async () => {
    expect(await keys('BILLING  07')).toEqual([widget(7)]);
    for (const sign of ['%', '_', '"']) expect(await keys(sign)).toEqual(['100%_"b".js']);
    expect(await keys('*')).toEqual(['a[1]*.js']);
    expect(await keys("! ' \\ \0")).toEqual([]);
    await expect(keys('x'.repeat(201))).rejects.toThrow(/search/);
  });

  it("keeps a long path's file name in sight, and the list's place through an item and its transcript", async () => {
    const page = await browser.open(`#/jobs/${job}`, { viewport: PHONE });
    const list = page.locator('.item-list');
    await button(page, 'unchanged 9').click();
    await page.getByLabel('Search items').fill('module-07');
    await listed(page).toEqual([widget(7)]);
    const name = list.getByText('/module-07.js');
    const [box, row] = [(await name.boundingBox())!, (await list.locator('.path').boundingBox())!];
    expect(box.x + box.width).toBeLessThanOrEqual(row.x + row.width + 1);
    expect(await list.locator('.path-folder').evaluate((it) => it.scrollWidth > it.clientWidth)).toBe(true);

    await button(page, 'all').click();
    await page.getByLabel('Search items').fill('widgets');
    await listed(page).toHaveLength(10);
    await button(list, 'Next').click();
    await listed(page).toEqual([widget(10)]);
    await list.getByRole('link').click();
    await page.getByRole('link', { name: 'Open its transcript' }).click();
    await region(page, 'Transcript').waitFor();
    await page.goBack();
    await button(opened(page, 15), 'Close').click();
    await page.reload();
    await listed(page).toEqual([widget(10)]);
    expect(await page.getByLabel('Search items').inputValue()).toBe('widgets');
  });

  it('steps through the filtered list by button and key, and loses no key that comes fast', async () => {
    const page = await browser.open(`#/jobs/${job}?status=succeeded&search=.js&item=1`);
    await opened(page, 1).getByText('+trace(1);').waitFor();
    await expect.poll(() => button(opened(page, 1), 'Previous').isDisabled()).toBe(true);
    for (const key of ['j', 'j', 'ArrowRight', 'j', 'k']) await page.keyboard.press(key);
    await opened(page, 4).getByText('+let odd;').waitFor();
    expect(await page.locator('.diff-line.head').allTextContents()).toEqual(['odd.js']);
    await button(opened(page, 4), 'Next').click();
    await button(opened(page, 5), 'Next').click();
    await expect.poll(() => button(opened(page, 6), 'Next').isDisabled()).toBe(true);

    // A key typed into a field is text, and a question about one item does not carry over to another.
    await button(opened(page, 6), 'Revert').click();
    await page.getByText('Leave out commits').click();
    await page.getByLabel('Their hashes').press('k');
    expect(await page.getByLabel('Their hashes').inputValue()).toBe('k');
    await button(opened(page, 6), 'Previous').click();
    await opened(page, 5).getByText('+let v0;').waitFor();
    expect(await button(page, 'Revert this item').count()).toBe(0);
    expect(await accessibilityFaults(page)).toEqual([]);
  });

  it('shows a viewer the patterns, what varies and the outliers, as text', async () => {
    const { token } = await world.client.tokens.create({ name: 'onlooker', role: 'viewer' });
    const page = await browser.open(`#/jobs/${job}`, { token, viewport: PHONE, colorScheme: 'dark' });
    await button(page, 'Group like changes').click();
    await page.getByText('6 changes: 2 patterns and 1 outlier.').waitFor();
    await region(page, 'Outliers').getByText(MARKUP).waitFor();
    expect(await page.locator('.patterns :is(img, b)').count()).toBe(0);
    expect(await button(page, 'Revert all').count()).toBe(0);
    expect(await phoneFaults(page)).toEqual([]);
    expect(await accessibilityFaults(page)).toEqual([]);

    await region(page, 'Pattern 1').getByRole('group', { name: 'followed by' }).getByText('v0').click();
    await opened(page, 5).getByText('Pattern 1: 2 of 3').waitFor();
    await page.reload();
    await opened(page, 5).getByText('Pattern 1: 2 of 3').waitFor();
    expect(await phoneFaults(page)).toEqual([]);
    await page.keyboard.press('k');
    await opened(page, 2).getByText('+let one;').waitFor();
  });

  it('redoes a pattern from the console, and reverts one from the CLI', async () => {
    const { jobs } = world.client;
    const page = await browser.open(`#/jobs/${job}?patterns=open`);
    await button(region(page, 'Pattern 2'), 'Redo all').click();
    await button(page, 'Redo 2 items').dblclick();
    await page
      .getByRole('dialog', { name: 'Action 1: Redo' })
      .locator('.facts')
      .getByText('succeeded')
      .waitFor();
    // As a glob, the first key would also mean a1.js.
    expect(await jobs.actions(job)).toMatchObject([
      { result: { redone: { count: 2, keys: expect.arrayContaining(['a[1]*.js', '100%_"b".js']) } } },
    ]);
    await jobs.wait(job);

    const { stdout } = await world.service.cli(['job', 'patterns', job]);
    expect(stdout).toMatch(/3 items\n {2}- var\n {2}\+ let\n.*once in each\n.*followed by: one \(1\)/);
    expect(stdout).toContain('odd.js: Like pattern 1, but with 1 other edit.');
    const revert = ['job', 'revert', job, '--pattern', /Pattern 1 \(id (\w+)\)/.exec(stdout)![1]!];
    await world.service.cli(revert);
    expect(site.landed()).toEqual(['100%_"b".js', 'a[1]*.js', 'odd.js']);
    expect((await world.service.cli(revert)).stderr).toContain("An id changes when the pattern's items do.");

    await page.getByRole('dialog').getByRole('button', { name: 'Close' }).click();
    await page.getByText('3 changes: 1 pattern and 1 outlier.').waitFor();
    await button(region(page, 'Pattern 1'), 'Revert all').click();
    await button(page, 'Revert 2 items').click();
    await expect.poll(() => site.landed()).toEqual(['odd.js']);
  });

  it('searches, groups and redoes across repositories', async () => {
    const { jobs } = world.client;
    const hosted = remotes(world);
    const id = await hosted.start({
      repos: { list: [hosted.add('api', { a: 'old\n' }), hosted.add('web', { a: 'old\n' })] },
      items: { glob: 'a' },
      task: { run: 'echo new > $ITEM' },
    });
    await jobs.wait(id);
    expect(await keys('WEB:a', id)).toEqual(['web:a']);
    expect(await jobs.itemBefore(id, 3)).toMatchObject({ position: 2 });
    const { patterns } = await jobs.patterns(id);
    expect(patterns.map(({ items }) => items.map(({ key }) => key).sort())).toEqual([['api:a', 'web:a']]);
    await expect(jobs.redo(id, { items: ['web:*'] })).rejects.toThrow('has no item "*"');
    const { action } = await jobs.redo(id, { items: ['web:a'] });
    await expect.poll(async () => (await jobs.action(id, action)).status).toBe('succeeded');
    const redone = (await jobs.items(id)).filter(({ previous }) => previous);
    expect(redone.map(({ key }) => key)).toEqual(['web:a']);
  });
});
