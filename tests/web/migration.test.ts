// What comes after a job's items have landed, driven from the console.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { repository } from '../jobs/repository.js';
import { remotes } from '../jobs/whole/remotes.js';
import { accessibilityFaults, noBrowser, PHONE, runningBrowser } from '../support/browser.js';
import { hasGitea, startGitea, type Gitea } from '../support/gitea.js';
import { runningService } from '../support/running-service.js';

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';
const CONTROLS = /^(Redo|Revert|Sync|Stop syncing|Publish|Mend.*|Check now|Retry.*)$/;

const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });
const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const listed = (page: Page) => expect.poll(() => page.locator('.item-list li').allTextContents());
const old = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, 'old\n']));

async function inspect(page: Page) {
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(await page.locator('main img, dialog b').count()).toBe(0);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(page.viewportSize()?.width);
}

/** Waits for the action that the page has turned to. */
async function ended(page: Page, title: string) {
  const dialog = page.getByRole('dialog', { name: title });
  const state = dialog.locator('.facts .badge');
  await expect.poll(() => state.textContent()).toMatch(/succeeded|failed/);
  expect(await state.textContent(), await dialog.innerText()).toBe('succeeded');
  return dialog;
}

describe.skipIf(noBrowser())('a migration in the console', () => {
  const world = runningService({
    env: { HOLDFAST_FOLLOW_EVERY_MS: '1200', HOLDFAST_SWEEP_EVERY_MS: '1000' },
  });
  const browser = runningBrowser(world);
  const kinds = async (job: string) => (await world.client.jobs.actions(job)).map(({ kind }) => kind);
  const asViewer = async (name: string, route: string) => {
    const { token } = await world.client.tokens.create({ name, role: 'viewer' });
    return browser.open(route, { token, viewport: PHONE, colorScheme: 'dark' });
  };

  it('shows steps and what blocks an item, and reverts, redoes and syncs', async () => {
    const { repo, git, landed } = repository(world, old('a', 'b', 'bad', 'idle', 'late'));
    const { job } = await world.client.jobs.submit({
      spec: {
        name: 'test',
        repo,
        branch: 'out',
        commit: '{{item}}',
        items: { dependsOn: 'needs' },
        steps: [
          { name: 'codemod', run: '[ $ITEM = idle ] || echo new > $ITEM' },
          { name: 'tidy', run: `[ $ITEM != bad ] || { echo 'Error: ${MARKUP}'; exit 1; }` },
        ],
      },
      items: ['a', 'b', 'bad', 'idle', 'late'].map((key) => ({
        key,
        columns: { needs: key === 'late' ? 'bad' : '' },
      })),
    });
    await world.client.jobs.wait(job);
    const page = await browser.open(`#/jobs/${job}`);
    await region(page, 'Steps').getByRole('row', { name: 'tidy 0 3 1' }).waitFor();
    await region(page, 'Failures by cause').getByText('Step tidy:').waitFor();
    await button(page, 'blocked 1').click();
    await page.getByRole('link', { name: 'late blocked by bad' }).click();
    await page.getByRole('link', { name: 'bad (failed)' }).click();
    await page.getByRole('dialog').getByText(MARKUP).waitFor();
    expect(await button(page, 'Revert').count()).toBe(0);
    await button(page, 'Close').click();

    await button(page, 'all').click();
    await page.getByRole('link', { name: /^a succeeded/ }).click();
    await button(page, 'Revert').click();
    await inspect(page);
    await button(page, 'Revert this item').dblclick();
    await ended(page, 'Action 1: Revert');
    expect(landed()).toEqual(['b']);
    await button(page, 'Close').click();
    await button(page, 'reverted 1').click();
    await page.getByRole('link', { name: 'a reverted' }).click();
    await page.getByRole('group', { name: 'Diff' }).getByText('+new', { exact: true }).waitFor();
    await button(page.getByRole('dialog'), 'Redo').click();
    await button(page, 'Redo this item').click();
    await ended(page, 'Action 2: Redo');
    expect(landed()).toEqual(['a', 'b']);
    await button(page, 'Close').click();

    await button(page, 'Redo').click();
    await page.getByLabel("The canary's items").check();
    await button(page, 'Redo them').click();
    await page.getByRole('alert').getByText('has no `canary`').waitFor();
    await inspect(page);
    await page.getByLabel("The canary's items").uncheck();
    await page.getByLabel('Keys or globs').fill(' [a] \n\n b\n');
    await page.getByLabel('The items that changed nothing').check();
    await button(page, 'Redo them').dblclick();
    await ended(page, 'Action 3: Redo');
    expect((await world.client.jobs.actions(job))[0]?.result).toMatchObject({
      redone: { count: 2 },
      unchanged: { keys: ['idle'] },
    });
    await button(page, 'Close').click();

    writeFileSync(join(repo, 'b'), 'new\n');
    git('commit', '-qam', 'The change of b, by hand');
    await button(page, 'Sync').click();
    await page.getByLabel('Repeat until').selectOption('Every day');
    await inspect(page);
    await button(page, 'Sync now').click();
    await ended(page, 'Action 4: Sync');
    await button(page, 'Close').click();
    await button(page, 'merged 1').click();
    await listed(page).toEqual(['bmerged']);
    await button(page, 'succeeded 1').click();
    await listed(page).toEqual([expect.stringMatching(/^asucceeded/)]);
    await page.getByText('It is synced every 1 d').waitFor();
    await inspect(page);

    const viewer = await asViewer('onlooker', `#/jobs/${job}?item=1`);
    await viewer.getByRole('group', { name: 'Diff' }).waitFor();
    expect(await viewer.locator('button').filter({ hasText: CONTROLS }).count()).toBe(0);

    await button(page, 'Stop syncing').click();
    await page.getByText('It is synced every').waitFor({ state: 'detached' });
    expect((await world.client.jobs.get(job)).sync).toBeUndefined();
    expect(await kinds(job)).toEqual(['sync', 'redo', 'redo', 'revert']);
    expect(await region(page, 'Actions').getByRole('link').count()).toBe(4);
  });

  it("lists repositories by state with their causes, and an action's outcome in each", async () => {
    const site = remotes(world);
    const absent = Array.from({ length: 10 }, (_, n) => `file://${site.bare(`lost${n}`)}`);
    const job = await site.start({
      repos: { list: [site.add('api', old('a')), ...absent] },
      items: { glob: 'a' },
      task: { run: 'echo new > $ITEM' },
    });
    await world.client.jobs.wait(job);
    const page = await browser.open(`#/jobs/${job}`);
    const repos = region(page, 'Repositories');
    const names = () => expect.poll(() => repos.locator('strong').allTextContents());
    await names().toEqual(absent.map((_, n) => `lost${n}`));
    const [, lost] = await world.client.jobs.repos(job);
    expect(await repos.getByRole('listitem').first().textContent()).toContain(lost?.reason);
    await button(repos, 'Next').click();
    await names().toEqual(['api']);
    await button(repos, 'failed 10').click();
    await repos.getByLabel('Find a repository').fill(' LOST7');
    await names().toEqual(['lost7']);

    await button(page, 'Publish').click();
    await page.getByText('More options').click();
    await page.getByRole('combobox', { name: 'Forge' }).selectOption('Only push');
    await button(page, 'Preview the parts').click();
    await region(page, 'Preview').getByText('Left out, since they have failed').waitFor();
    await button(page, 'Push and publish').click();
    await ended(page, 'Action 2: Publish');
    await button(page, 'Close').click();
    await region(page, 'Pull requests').getByText('api:all').waitFor();

    site.commit('api', { a: 'new\n' });
    await button(page, 'Sync').click();
    await button(page, 'Sync now').click();
    const dialog = await ended(page, 'Action 3: Sync');
    await inspect(page);
    await dialog.getByRole('link', { name: 'Summary and log' }).click();
    await dialog.getByRole('heading', { name: 'Log' }).waitFor();
    await button(page, 'Close').click();
    await button(region(page, 'Items'), 'merged 1').click();
    await listed(page).toEqual(['api:amerged']);
    await inspect(page);
  });

  describe.skipIf(!hasGitea)('on Gitea', () => {
    let gitea: Gitea;
    beforeAll(async () => {
      gitea = await startGitea();
    });
    afterAll(() => gitea.stop());

    it('previews, publishes, follows and mends pull requests', async () => {
      const { git, run } = repository(world, old('api/a', 'api/b', 'web/a'));
      const url = await gitea.createRepo('shop');
      git('remote', 'add', 'origin', url);
      git('push', '-q', gitea.withLogin(url), 'main');
      const head = (part: string) => git('ls-remote', url, `refs/heads/out-${part}`).slice(0, 40);
      const { job } = await run({
        task: { run: 'echo new > $ITEM' },
        mend: { run: `echo '${MARKUP}'; echo fixed > api/a` },
        verify: 'true',
      });
      // The job is given its token from a shell, by a publishing that gets nowhere.
      const slip = await world.client.jobs.publish(job, { remote: 'nowhere', forgeEnv: gitea.env });
      await world.client.jobs.action(job, slip.action, 60_000);
      const page = await browser.open(`#/jobs/${job}`);
      await page.getByRole('link', { name: 'Publish (action 1)' }).click();
      await page.getByRole('alert').getByText('nowhere').waitFor();
      await button(page, 'Close').click();

      await button(page, 'Publish').click();
      await button(page, 'Preview the parts').click();
      await button(page, 'Push and publish').waitFor();
      await page.getByRole('combobox', { name: 'Split' }).selectOption('By folder');
      await button(page, 'Push and publish').waitFor({ state: 'detached' });
      await button(page, 'Preview the parts').dblclick();
      await expect
        .poll(() => region(page, 'Preview').locator('li strong').allTextContents())
        .toEqual(['api', 'web']);
      expect(git('ls-remote', url, 'refs/heads/out*')).toBe('');
      await inspect(page);
      await button(page, 'Push and publish').dblclick();
      await ended(page, 'Action 4: Publish');
      await button(page, 'Close').click();

      const at = `/repos/${gitea.user}/shop`;
      const [api, web] = await world.client.jobs.parts(job);
      const before = head('api');
      await gitea.api('POST', `${at}/statuses/${before}`, {
        context: 'unit',
        state: 'failure',
        description: MARKUP,
        target_url: 'ftp://ci.example.test/1',
      });
      const reviewer = await gitea.addUser('reviewer');
      await gitea.api('PUT', `${at}/collaborators/reviewer`, { permission: 'write' });
      await gitea.api('POST', `${at}/pulls/${web?.number}/reviews`, { event: 'APPROVED' }, reviewer);
      const pulls = region(page, 'Pull requests');
      await button(pulls, 'Check now').click();
      await pulls.getByText(MARKUP).waitFor();
      await button(pulls, 'approved 1').waitFor();
      expect(await pulls.getByRole('link').count()).toBe(2);
      expect(await pulls.getByRole('link', { name: /^api #/ }).getAttribute('href')).toBe(api?.url);
      expect(await pulls.getByRole('listitem').first().textContent()).toMatch(/1 check failed.*· checked /);
      await inspect(page);

      const viewer = await asViewer('dashboard', `#/jobs/${job}`);
      await viewer.getByText(MARKUP).waitFor();
      expect(await viewer.locator('button').filter({ hasText: CONTROLS }).count()).toBe(0);
      await inspect(viewer);

      await button(pulls, 'Mend api').click();
      await button(page, 'Mend and push').dblclick();
      const mend = await ended(page, 'Action 5: Mend');
      await mend.getByRole('group', { name: 'Log' }).getByText(MARKUP, { exact: true }).waitFor();
      expect(head('api')).not.toBe(before);
      await inspect(page);
      await button(page, 'Close').click();

      await expect
        .poll(() =>
          gitea.api('POST', `${at}/pulls/${web?.number}/merge`, { Do: 'squash' }).then(() => true, String),
        )
        .toBe(true);
      await page.getByRole('img', { name: 'Burn-down: 2 items open, 1 merged' }).waitFor();
      await pulls.getByText('1 of 2 merged').waitFor();
      expect(await kinds(job)).toEqual(['mend', 'publish', 'publish', 'publish', 'publish']);
      await inspect(page);
    });
  });
});
