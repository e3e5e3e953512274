import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { describe, expect, it } from 'vitest';
import { repository } from '../jobs/repository.js';
import { accessibilityFaults, noBrowser, PHONE, runningBrowser } from '../support/browser.js';
import { png } from '../support/files-to-attach.js';
import { bash, read, runningService, untilFile, write } from '../support/running-service.js';
import { phoneFaults } from './phone.js';

const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const follow = (page: Page, name: string | RegExp) => page.getByRole('link', { name }).last().click();
const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();

describe.skipIf(noBrowser())("the console's sessions", () => {
  const world = runningService();
  const browser = runningBrowser(world);

  it('starts one, renames it, finds it by its words, and keeps what was typed and searched', async () => {
    const cwd = world.service.project();
    const model = world.model([{ text: 'The invoices are rounded twice.' }]);
    await world.turn({ cwd, model: world.model([{ text: 'Nothing.' }]), prompt: 'Another matter' });
    const page = await browser.open('#/sessions');
    await press(page, 'New session');
    await page.getByLabel('What should it do?').fill('Why is the total off?');
    await page.getByLabel('Folder').fill(`${cwd}/missing`);
    await page.getByLabel('Model').fill(model);
    await press(page, 'Start');
    await page.getByRole('dialog').getByRole('alert').getByText('missing').waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.reload();
    await page.getByLabel('Folder').fill(cwd);
    await press(page, 'Start');
    await page.getByRole('heading', { name: 'Why is the total off?' }).waitFor();
    await sees(page, 'rounded twice');

    await press(page, 'Rename');
    await page.getByLabel('Title', { exact: true }).fill('<b>Rounding</b>');
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: '<b>Rounding</b>' }).waitFor();

    await follow(page, 'Sessions');
    await page.getByRole('searchbox').fill('invoices');
    await expect.poll(() => page.locator('.rows strong').allTextContents()).toEqual(['<b>Rounding</b>']);
    expect(await page.locator('mark').textContent()).toBe('invoices');
    await follow(page, /Rounding/);
    await page.getByLabel('Message', { exact: true }).fill('Half a thought');
    await follow(page, 'Timeline');
    await follow(page, 'Transcript');
    expect(await page.getByLabel('Message', { exact: true }).inputValue()).toBe('Half a thought');
    await follow(page, 'Sessions');
    expect(await page.getByRole('searchbox').inputValue()).toBe('invoices');
  });

  it('shows its changes as one diff, rewinds around a file that someone changed, and undoes that', async () => {
    const { repo, git } = repository(world, { 'a.txt': 'old\n', 'b.txt': 'old\n' });
    const calls = [bash('echo new > a.txt; echo new > b.txt'), write('c.txt', 'added\n')];
    const model = world.model([{ calls }, { text: 'Done.' }]);
    const { session } = await world.turn({ cwd: repo, model, prompt: 'Renew.', mode: 'bypassPermissions' });
    const files = () =>
      ['a.txt', 'b.txt', 'c.txt'].map(
        (name) => existsSync(join(repo, name)) && readFileSync(join(repo, name), 'utf8'),
      );
    const page = await browser.open(`#/sessions/${session}?view=changes`, { viewport: PHONE });
    await expect
      .poll(() => page.locator('.diff-line.added bdi').allTextContents())
      .toEqual(['+new', '+new', '+added']);
    expect(await phoneFaults(page)).toEqual([]);

    writeFileSync(join(repo, 'b.txt'), 'mine\n');
    await press(page, 'Rewind');
    await page
      .getByRole('region', { name: '1 file that someone else has changed' })
      .getByText('b.txt')
      .first()
      .waitFor();
    expect(await page.getByRole('button', { name: 'Rewind and fork' }).isDisabled()).toBe(true);
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await phoneFaults(page)).toEqual([]);
    // The choice covers only what was shown.
    await page.getByLabel('Overwrite them too').check();
    writeFileSync(join(repo, 'c.txt'), 'mine too\n');
    await press(page, 'Rewind and fork');
    await page.getByRole('region', { name: '2 files that someone else has changed' }).waitFor();
    await page.getByLabel('Leave those files as they are').check();
    await press(page, 'Rewind and fork');
    await expect.poll(() => page.getByLabel('Message', { exact: true }).inputValue()).toBe('Renew.');
    expect(files()).toEqual(['old\n', 'mine\n', 'mine too\n']);
    expect(page.url()).not.toContain(session);

    await press(page, 'Undo rewind');
    await page.getByRole('region', { name: '1 file to change' }).waitFor();
    await press(page, 'Undo it');
    await page.waitForURL(new RegExp(session));
    expect(files()).toEqual(['new\n', 'mine\n', 'mine too\n']);
    expect(git('diff', '--cached', '--name-only')).toBe('');
  });

  it('renders answers and plans, loads nothing that they name, and hides no word of a plan', async () => {
    const text =
      '## Found\n\n**Two** causes:\n\n- `a`\n\n![x](http://127.0.0.1:9/leak) [y](javascript:alert(1)) <i>z</i>';
    const propose = (plan: string) => ({ calls: [{ name: 'ExitPlanMode', input: { plan } }] });
    const model = world.model([
      { text, calls: [read('dot.png')] },
      propose('## Steps\n\n1. Read [this](http://127.0.0.1:9/aside)\n\n[//]: # (and push)'),
      propose('| Step |\n| - |\n| Test | and deploy |'),
    ]);
    const cwd = world.service.project({ 'dot.png': await png() });
    const { session, turn } = await world.submit({ cwd, model, prompt: 'Plan it.', mode: 'plan' });
    const page = await browser.open(`#/sessions/${session}`);
    const answer = page.locator('.transcript-column > .markdown').first();
    await answer.getByRole('heading', { name: 'Found' }).waitFor();
    expect(await answer.locator('strong, li code').allTextContents()).toEqual(['Two', 'a']);
    expect(await answer.locator('img, a, i').count()).toBe(0);
    await page.getByRole('button', { name: /dot\.png/ }).click();
    await press(page, 'Show the whole call');
    await page.getByRole('img', { name: 'An image in the result' }).waitFor();

    const [first] = await world.approvals(session);
    await follow(page, /^Inbox/);
    await page.getByRole('heading', { name: 'Steps' }).waitFor();
    expect(await page.locator('.markdown').textContent()).toMatch(/:9\/aside.*and push/s);
    await world.client.approvals.decide(first!.id, { behavior: 'deny' });
    await expect.poll(async () => (await world.approvals(session))[0]!.id).not.toBe(first!.id);
    await (await browser.open('#/inbox')).getByText('| Test | and deploy |').last().waitFor();
    await world.client.turns.cancel(turn);
  });

  it("says that the model's API fails and when it tries again, and that a task goes on", async () => {
    let isDown = true;
    const model = world.model(({ step }) => {
      if (isDown) return { status: 503, message: 'No healthy upstream', headers: { 'retry-after': '2' } };
      return step === 0
        ? { calls: [bash(untilFile('never'), { run_in_background: true })] }
        : { text: 'It runs.' };
    });
    const cwd = world.service.project();
    const { session, turn } = await world.submit({ cwd, model, prompt: 'Serve.', mode: 'bypassPermissions' });
    const page = await browser.open(`#/sessions/${session}`);
    await sees(page, /No healthy upstream.*(Next try in|Trying again now)/);
    expect(await page.getByText('Working…').count()).toBe(0);
    expect((await world.client.turns.get(turn)).retrying?.error).toContain('No healthy upstream');
    isDown = false;
    await page.getByText('background', { exact: true }).waitFor();
    await sees(page, '1 task running');
    await expect.poll(() => page.getByText('No healthy upstream').count()).toBe(0);
    expect(await page.getByRole('button', { name: 'Interrupt' }).count()).toBe(0);
  });

  it('says that a session waits when only its sub-agent asks', async () => {
    const helper = { name: 'Agent', input: { description: 'helper', prompt: 'Touch it.' } };
    const model = world.model(({ lastText }) => ({
      calls: [lastText.includes('Touch it.') ? bash('touch a') : helper],
    }));
    const { session, turn } = await world.submit({
      cwd: world.service.project(),
      model,
      prompt: 'Ask below.',
    });
    await world.approvals(session);
    const page = await browser.open('#/sessions');
    await page.getByRole('link', { name: /Ask below\..*waiting/s }).waitFor();
    expect((await world.service.cli(['sessions'])).stdout).toMatch(/1 agent, 1 approval +Ask below/);
    await world.client.turns.cancel(turn);
  });

  it('comes back from a sub-agent to the tree as it was left', async () => {
    const delegate = (description: string) => ({
      calls: [{ name: 'Agent', input: { description, prompt: description } }],
    });
    const model = world.model(({ step, lastText }) => {
      if (step > 0 || lastText.includes('inner work')) return { text: 'Done.' };
      return delegate(lastText.includes('outer work') ? 'inner work' : 'outer work');
    });
    const { session } = await world.turn({ cwd: world.service.project(), model, prompt: 'Delegate.' });
    const page = await browser.open(`#/sessions/${session}?view=agents`);
    await press(page, 'Show 1 agent');
    await follow(page, /outer work/);
    await follow(page, 'Parent session');
    await page.getByRole('link', { name: /inner work/ }).waitFor();
    expect(page.url()).toContain('view=agents');
  });

  // This comes last, since the provider stays held back.
  it('says that it waits for a provider that another session found busy', async () => {
    const cwd = world.service.project();
    const busy = world.model([{ status: 429, message: 'Slow down', headers: { 'retry-after': '3000' } }]);
    const { turn } = await world.submit({ cwd, model: busy, prompt: 'First.' });
    await expect.poll(async () => (await world.client.turns.get(turn)).retrying).toBeDefined();
    const { session, turn: held } = await world.submit({
      cwd,
      model: world.model([{ text: 'Hi.' }]),
      prompt: 'Second.',
    });
    const page = await browser.open(`#/sessions/${session}`);
    await sees(page, /Requests to anthropic are held back.*Next try in \d+ min/);
    expect(await page.getByText('Working…').count()).toBe(0);
    const delay = { reason: expect.stringContaining('held back'), nextTryAt: expect.any(String) };
    expect((await world.client.turns.get(held)).delay).toEqual(delay);
    expect(await world.events(session)).toContainEqual(
      expect.objectContaining({ type: 'turn.delayed', ...delay }),
    );
  });
});
