// If this fails after your change, change the code, never the fixture. See docs/upgrades.md.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { describe, expect, onTestFinished, test } from 'vitest';
import { HoldfastClient } from '../../src/client/index.js';
import { startMockModel } from '../support/mock-model/index.js';
import { createDatabase, missingPostgres } from '../support/postgres.js';
import { startReceiver } from '../support/receiver.js';
import { createTestService } from '../support/service.js';
import { git, MODEL, projectOf, restore, STORES } from './kept-store.js';

describe.each(readdirSync(STORES))('the work that release %s left unfinished is finished', (release) => {
  test('on SQLite', () => finishWork(join(STORES, release, 'sqlite'), undefined));
  test.skipIf(missingPostgres())('on PostgreSQL', () =>
    finishWork(join(STORES, release, 'postgres'), createDatabase()),
  );
});

async function finishWork(fixture: string, HOLDFAST_DATABASE_URL: string | undefined) {
  const receiver = await startReceiver();
  // Only a request that holds both earlier responses is at step 2.
  const edit = { name: 'Edit', input: { file_path: 'a.txt', old_string: 'apple', new_string: 'apricot' } };
  const mock = await startMockModel(({ step }) =>
    step === 2 ? { calls: [edit] } : { text: `Step ${step}` },
  );
  const service = createTestService({ env: { ...mock.env, HOLDFAST_DATABASE_URL } });
  onTestFinished(async () => {
    await service.dispose();
    await mock.close();
    receiver.close();
  });
  const notes = restore(fixture, service, receiver.url);
  const cwd = projectOf(service);
  const endpoint = await service.endpoint();
  const client = new HoldfastClient(endpoint);

  const onCall = new HoldfastClient({ url: endpoint.url, token: notes.token });
  const waiting = await onCall.approvals.list();
  expect(waiting).toMatchObject([{ session: 'parked', tool: 'Bash' }]);
  await onCall.approvals.decide(waiting[0]!.id, { behavior: 'allow' });
  expect(await client.turns.wait(notes.parkedTurn)).toMatchObject({
    status: 'completed',
    results: [{ content: expect.stringContaining('berry') }, { isError: false }],
  });
  expect(readFileSync(join(cwd, 'effects.log'), 'utf8')).toBe('approved\n');

  const again = { cwd, session: 'talk', model: MODEL, prompt: 'What is in a.txt?', key: 'first' };
  expect(await client.turns.submit(again)).toMatchObject({ status: 'completed', text: 'It says apple.' });
  const next = await client.turns.submit({
    session: 'talk',
    model: MODEL,
    prompt: 'Change it',
    mode: 'acceptEdits',
  });
  expect(await client.turns.wait(next.turn)).toMatchObject({ status: 'completed', text: 'Step 3' });
  expect(JSON.stringify(mock.requests[0]?.body.messages)).toMatch(
    /What is in a\.txt.*apple.*It says apple.*Change it/,
  );
  // The edit needs the session's memory of having read the file.
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('apricot\n');

  expect(await client.jobs.get(notes.job)).toMatchObject({
    status: 'paused',
    counts: { succeeded: 1, pending: 2 },
  });
  writeFileSync(join(cwd, '../open'), '');
  await client.jobs.resume(notes.job);
  expect(await client.jobs.wait(notes.job)).toMatchObject({ status: 'completed', counts: { succeeded: 3 } });
  expect(git(service, ['rev-list', '--count', 'main..fruit'])).toBe('3\n');
  expect(git(service, ['grep', '-c', 'done', 'fruit'])).toBe('fruit:a.txt:1\nfruit:b.txt:1\nfruit:c.txt:1\n');

  const aboutJob = () => receiver.received.find(({ body }) => body.includes('job.finished'));
  await expect.poll(aboutJob).toBeDefined();
  expect(() => new Webhook(notes.webhookSecret).verify(aboutJob()!.body, aboutJob()!.headers)).not.toThrow();
}
