import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { describe, expect, it } from 'vitest';
import { numbered, repository } from '../jobs/repository.js';
import { accessibilityFaults, noBrowser, PHONE, runningBrowser } from '../support/browser.js';
import { attach, png } from '../support/files-to-attach.js';
import { bash, edit, read, runningService, untilFile } from '../support/running-service.js';

const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b>';

const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();

describe.skipIf(noBrowser())('the console', () => {
  const world = runningService();
  const browser = runningBrowser(world);

  it("follows a job through a pause, a failure and a retry, and shows an item's diff", async () => {
    const gates = world.service.project();
    const open = (name: string) => writeFileSync(join(gates, name), '');
    const page = await browser.open('#/jobs');
    await sees(page, 'No jobs yet');
    const job = await repository(world, numbered(3)).start({
      concurrency: 1,
      task: { run: `${untilFile(`${gates}/go`)}; echo new > "$ITEM"` },
      verify: `[ $ITEM != f01 ] || [ -e ${gates}/mended ] || { echo 'Error: ${MARKUP}'; exit 1; }`,
    });
    await page.getByRole('link', { name: /test.*0 of 3/ }).click();
    await page.getByRole('button', { name: 'running 1' }).waitFor();

    await press(page, 'Pause');
    await sees(page, 'A person paused it.');
    open('go');
    await page.getByRole('img', { name: '1 succeeded, 2 pending' }).waitFor();
    await press(page, 'Resume');
    await page.getByRole('img', { name: '2 succeeded, 1 failed' }).waitFor();
    await page.getByRole('region', { name: 'Failures by cause' }).getByText('<b>bold</b>').waitFor();
    await press(page, 'failed 1');
    await expect.poll(() => page.locator('.item-list li').allTextContents()).toEqual(['f01failed']);
    expect(await accessibilityFaults(page)).toEqual([]);

    // The map's second cell is the failed item.
    await page.getByRole('img', { name: /map of the items/ }).click({ position: { x: 40, y: 10 } });
    await page.getByRole('dialog', { name: 'Item 2' }).getByText(MARKUP).waitFor();
    await press(page, 'Close');

    open('mended');
    await press(page, 'Retry 1 failed');
    await page.getByRole('img', { name: '3 succeeded', exact: true }).waitFor();
    await press(page, 'all');
    await page.getByRole('link', { name: /^f01/ }).click();
    await page.getByRole('group', { name: 'Diff' }).getByText('+new', { exact: true }).waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.getByRole('link', { name: 'Open its transcript' }).click();
    await page
      .getByRole('button', { name: /Bash.*echo new/ })
      .first()
      .waitFor();
    expect((await world.client.jobs.get(job)).status).toBe('completed');
  });

  it('shows markup from a model, a file and a command as text, and gives a viewer nothing to press', async () => {
    const cwd = world.service.project({ 'page.html': `${MARKUP}\nbefore\n` });
    const model = world.model([
      { text: MARKUP, calls: [read('page.html'), edit('page.html', 'before', 'after')] },
      { calls: [bash(`cat page.html; ${untilFile('never')}`)] },
    ]);
    const { session } = await world.submit({ cwd, model, prompt: 'Go.', mode: 'bypassPermissions' });
    const { token } = await world.client.tokens.create({ name: 'dashboard', role: 'viewer' });
    const page = await browser.open(`#/sessions/${session}`, { token, viewport: PHONE, colorScheme: 'dark' });
    const transcript = page.getByRole('region', { name: 'Transcript' });
    await transcript.getByRole('group', { name: 'Output' }).getByText(MARKUP).waitFor();
    expect(await transcript.getByText(MARKUP).count()).toBe(3);
    expect(await transcript.locator('img, script, b').count()).toBe(0);
    expect(await page.getByRole('button', { name: /^(Send|Interrupt)$/ }).count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width);
    expect(await accessibilityFaults(page)).toEqual([]);
  });

  it("shows a message's files, and the labels of a session and its request", async () => {
    const attachments = [attach('photo.png', await png()), { name: '<b>note</b>.txt', text: 'words' }];
    const request = {
      model: world.model([{ calls: [bash('touch a')] }]),
      prompt: 'Look.',
      metadata: { order: 'A-17' },
    };
    const { session } = await world.submit({ ...request, cwd: world.service.project(), attachments });
    const page = await browser.open(`#/sessions/${session}`, { viewport: PHONE });
    await page.getByRole('img', { name: 'photo.png' }).waitFor();
    await sees(page, 'order=A-17');
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      press(page, 'Download <b>note</b>.txt'),
    ]);
    expect(readFileSync(await download.path(), 'utf8')).toBe('words');
    expect(await accessibilityFaults(page)).toEqual([]);
    await world.approvals(session);
    await (await browser.open('#/inbox')).getByText('order=A-17', { exact: true }).waitFor();
    await world.client.sessions.delete(session, { force: true });
  });

  it("shows all of an open call's output, also where it looks like a diff", async () => {
    const cwd = world.service.project({ out: 'first line\n--- a\n+++ b\n@@ -1 +1 @@\n-x\n+y\n' });
    const { session } = await world.turn({ cwd, calls: [bash('cat out')], mode: 'bypassPermissions' });
    const page = await browser.open(`#/sessions/${session}`);
    await page.getByRole('button', { name: /cat out/ }).click();
    const diff = page.getByRole('group', { name: 'Diff' });
    await diff.getByText('first line').waitFor();
    expect(await diff.textContent()).toContain('+++ b');
  });

  it('sends a message, streams the answer, interrupts it and stops a task', async () => {
    const model = world.model([
      { calls: [bash(`echo serving; ${untilFile('never')}`, { run_in_background: true })] },
      { text: 'It runs.' },
      { text: 'Half an answer', pause: new Promise(() => {}) },
    ]);
    const cwd = world.service.project();
    const { session } = await world.turn({ cwd, model, prompt: 'Serve.', mode: 'bypassPermissions' });
    const page = await browser.open(`#/sessions/${session}`);
    await page.getByLabel('Message', { exact: true }).fill('And then?');
    await page.keyboard.press('Enter');
    await sees(page, 'Half an answer');
    expect(world.requestsTo(model).at(-1)?.lastText).toContain('And then?');
    // What was said before the page was opened is there too, once.
    await page.reload();
    await page.getByText('Half an answer', { exact: true }).waitFor();

    await press(page, 'Interrupt');
    await sees(page, /cancelled: .*interrupted/);
    const { turn } = await world.client.sessions.get(session);
    const link = await page.getByRole('link', { name: 'Open in Temporal' }).getAttribute('href');
    expect(link).toMatch(new RegExp(`/namespaces/[^/]+/workflows/${turn}$`));

    await page.getByRole('link', { name: 'Timeline' }).click();
    await sees(page, /1 call over/);
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.getByRole('link', { name: 'Tasks' }).click();
    await page.getByRole('group', { name: 'Output' }).getByText('serving').waitFor();
    await press(page, 'Stop');
    await sees(page, 'stopped');

    await page.evaluate("location.hash = '#/sessions/nothing'");
    await sees(page, 'There is no session "nothing".');
  });

  it("shows a canary's diff once", async () => {
    const job = await repository(world, numbered(2)).start({
      canary: 1,
      task: { run: 'echo chirp > "$ITEM"' },
    });
    await world.approvals(job);
    const page = await browser.open('#/inbox');
    await sees(page, 'The input behind this diff: diff');
    expect(await page.getByText('chirp').filter({ visible: true }).count()).toBe(1);
    await world.client.jobs.cancel(job);
  });
});
