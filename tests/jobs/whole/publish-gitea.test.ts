// Pull requests on a real Gitea, and what people do to them between one publishing and the next.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { filesWith } from '../../support/files-with.js';
import { hasGitea, startGitea, type Gitea } from '../../support/gitea.js';
import { runningService } from '../../support/running-service.js';
import { repository } from '../repository.js';
import { signs } from '../signs.js';
import { publish, pushTo } from './publishing.js';

interface Pull {
  number: number;
  title: string;
  body: string;
  state: string;
  draft: boolean;
  head: { label: string; sha: string };
}

describe.skipIf(!hasGitea)('on Gitea', () => {
  const world = runningService();
  let gitea: Gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea.stop());

  it("opens a pull request for each owner, and publishes again without undoing anyone's work", async () => {
    const { folder, give, lines } = signs(world);
    const teams = ['web', 'api', 'ops', 'doc'];
    const keys = teams.flatMap((team) => [`${team}/first`, `${team}/late`]);
    const { git, run } = repository(world, {
      ...Object.fromEntries(keys.map((key) => [key, 'old\n'])),
      '.gitea/CODEOWNERS': teams.map((team) => `${team}/.* @acme/${team}\n`).join(''),
    });
    const url = await gitea.createRepo('one');
    const login = gitea.withLogin(url);
    git('remote', 'add', 'origin', url);
    git('push', '-q', login, 'main');
    const at = `/repos/${gitea.user}/one`;
    const pulls = async () =>
      Object.fromEntries(
        (await gitea.api<Pull[]>('GET', `${at}/pulls?state=all`)).map((pull) => [pull.head.label, pull]),
      );
    const { job } = await run(
      {
        name: 'Fix #1 for @owner',
        task: { run: `case $ITEM in */late) test -e ${folder}/late ;; esac; echo new > "$ITEM"` },
        verify: `env >> ${folder}/seen`,
        publish: { splitBy: 'codeowners' },
      },
      keys,
    );
    const shell = { env: gitea.env };
    expect((await publish(world, job, [], { env: { GITEA_URL: gitea.url } })).summary).toContain(
      'There is no token',
    );
    expect(git('ls-remote', '--heads', url).split('\n')).toHaveLength(1);

    const publishing = publish(world, job, ['--draft'], shell);
    await expect.poll(async () => Object.keys(await pulls()).length, { timeout: 60_000 }).toBeGreaterThan(0);
    await world.service.crash('worker');
    const first = await publishing;
    expect(first.outcomes).toEqual(Object.fromEntries(teams.map((team) => [`acme-${team}`, 'created'])));
    expect(first.notes).toEqual([expect.stringContaining('4 items that failed')]);
    const opened = await pulls();
    const [web, api, ops, doc] = teams.map((team) => opened[`out-acme-${team}`]!) as [Pull, Pull, Pull, Pull];
    expect(web.draft).toBe(true);
    expect(web.title.replaceAll('\u2060', '|')).toBe('WIP: F|ix #|1 for @|owner (acme/web)');
    expect(web.body).toContain('- `web/first`');

    await gitea.api('PATCH', `${at}/pulls/${web.number}`, {
      title: 'Ours now',
      body: `Read me first\n\n${web.body}`,
    });
    const byHand = pushTo(world, login, 'out-acme-web', { 'web/extra': 'mine\n' });
    await gitea.api('PATCH', `${at}/pulls/${api.number}`, { title: api.title.replace('WIP: ', '') });
    await expect
      .poll(() =>
        gitea.api('POST', `${at}/pulls/${api.number}/merge`, { Do: 'squash' }).then(() => true, String),
      )
      .toBe(true);
    await gitea.api('PATCH', `${at}/pulls/${ops.number}`, { state: 'closed' });
    give('late');
    await world.client.jobs.wait((await world.client.jobs.retry(job)).job);

    const second = await publish(world, job, ['--title', 'Move {{part}}'], shell);
    expect(second.outcomes).toEqual({
      'acme-web': 'updated',
      'acme-doc': 'updated',
      'acme-api': 'merged',
      'acme-api-2': 'created',
      'acme-ops': 'closed',
      'acme-ops-2': 'created',
    });
    const after = await pulls();
    expect(Object.keys(after)).toHaveLength(6);
    expect(after['out-acme-web']).toMatchObject({ number: web.number, title: 'Ours now', draft: false });
    expect(after['out-acme-web']?.body).toMatch(/^Read me first[^]*`web\/late`/);
    expect(after['out-acme-doc']).toMatchObject({ title: 'WIP: Move acme/doc', draft: true });
    expect(after['out-acme-ops']?.state).toBe('closed');
    git('fetch', '-q', 'origin');
    const changedBy = (name: string) =>
      git('diff', '--name-only', `main...origin/out-acme-${name}`).split('\n');
    expect(changedBy('web')).toEqual(['web/extra', 'web/first', 'web/late']);
    expect(changedBy('api-2')).toEqual(['api/late']);
    expect(git('rev-parse', 'origin/out-acme-web^', 'origin/out-acme-doc^')).toBe(
      `${byHand}\n${doc.head.sha}`,
    );

    const seen = lines('seen').length;
    const third = await publish(world, job, [], shell);
    expect(new Set(Object.values(third.outcomes))).toEqual(new Set(['unchanged', 'merged', 'closed']));
    expect(lines('seen')).toHaveLength(seen);

    const items = ['doc/first', 'doc/late', 'web/late'];
    await world.client.jobs.action(job, (await world.client.jobs.revert(job, { items })).action, 60_000);
    const fourth = await publish(world, job, [], shell);
    expect(fourth.outcomes).toMatchObject({
      'acme-doc': 'withdrawn',
      'acme-web': 'updated',
      'acme-api-2': 'unchanged',
    });
    expect((await pulls())['out-acme-doc']?.state).toBe('closed');
    expect(await gitea.api('GET', `${at}/issues/${doc.number}/comments`)).toMatchObject([
      { body: expect.stringContaining('Nothing is left in it') as string },
    ]);
    git('fetch', '-q', 'origin');
    expect(changedBy('web')).toEqual(['web/extra', 'web/first']);
    expect(git('rev-parse', 'origin/out-acme-web~2')).toBe(byHand);
    expect([folder, world.service.home.root].flatMap((top) => filesWith(top, [gitea.token]))).toEqual([]);
  }, 240_000);
});
