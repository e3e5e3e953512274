import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { toJson } from '../../src/store/json.js';
import { addDecisionHistory } from '../../src/store/migrations/037-decisions.js';
import { createTable, optionalText, serial, text } from '../../src/store/migrations/columns.js';
import { openStore } from '../../src/store/open.js';
import { newStoreLocation, TEAM_KEY } from '../support/store.js';

test('the history takes in what was decided before there was one', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'holdfast-decisions-'));
  const store = await openStore(newStoreLocation(folder), { env: TEAM_KEY });
  onTestFinished(async () => {
    await store.close();
    rmSync(folder, { recursive: true });
  });
  const row = (status: string, verdict?: object, tally?: object) => ({
    status,
    request: toJson({ tool: 'Bash' }),
    verdict: verdict ? toJson(verdict) : null,
    tally: tally ? toJson(tally) : null,
  });
  const tally = { policies: [{ approvedBy: ['approver-1', 'approver-2'] }], edit: { by: 'lead' } };
  const old = [
    ...Array.from({ length: 150 }, () => row('denied', { by: 'lead', at: 1, input: {} })),
    row('pending'),
    row('approved', { by: 'local (dev)', voter: { name: 'local' }, at: 2, input: {} }),
    row('approved', { by: 'approver-2', at: 3, input: {} }, tally),
  ];
  await store.write(async ({ db }) => {
    await db.schema.alterTable('grants').dropColumn('batch').execute();
    // What refers to a request has no part in this.
    for (const table of ['approvalLinks', 'approvals']) await db.schema.dropTable(table).execute();
    await createTable(db, 'approvals', {
      position: serial,
      status: text,
      request: text,
      verdict: optionalText,
      tally: optionalText,
    });
    await db
      .insertInto('approvals')
      .values(old as never)
      .execute();
    await addDecisionHistory(db);
  });
  const rows = await store.db
    .selectFrom('approvals')
    .select(['decidedAt', 'tool', 'people', 'editedBy'])
    .orderBy('position')
    .execute();
  expect(rows.slice(149)).toEqual([
    { decidedAt: 1, tool: 'Bash', people: '\nlead\n', editedBy: null },
    { decidedAt: null, tool: null, people: null, editedBy: null },
    { decidedAt: 2, tool: 'Bash', people: '\nlocal (dev)\nlocal\n', editedBy: 'local (dev)' },
    { decidedAt: 3, tool: 'Bash', people: '\napprover-2\nlead\napprover-1\n', editedBy: 'lead' },
  ]);
});
