import type { Db } from '../store.js';

const AT_ONCE = 100;

interface Stored {
  verdict: { by: string; at: number; voter?: { name: string }; input?: unknown };
  tally: { policies: { approvedBy: string[] }[]; edit?: { by: string } } | null;
  request: { tool: string };
}

export async function addDecisionHistory(db: Db): Promise<void> {
  await db.schema.alterTable('grants').addColumn('batch', 'text').execute();
  await db.schema.alterTable('approvals').addColumn('decidedAt', 'bigint').execute();
  for (const name of ['tool', 'people', 'editedBy'])
    await db.schema.alterTable('approvals').addColumn(name, 'text').execute();
  await fillEnded(db);
  await db.schema
    .createIndex('approvals_history')
    .on('approvals')
    .columns(['decidedAt', 'position', 'tool', 'people'])
    .execute();
}

async function fillEnded(db: Db): Promise<void> {
  for (let after: number | undefined = 0; after !== undefined;) {
    const rows: {
      position: number;
      status: string;
      verdict: string | null;
      tally: string | null;
      request: string;
    }[] = await db
      .selectFrom('approvals')
      .select(['position', 'status', 'verdict', 'tally', 'request'])
      .where('position', '>', after)
      .where('verdict', 'is not', null)
      .orderBy('position')
      .limit(AT_ONCE)
      .execute();
    for (const row of rows) {
      const { by, at, voter, input } = JSON.parse(row.verdict ?? '') as Stored['verdict'];
      const tally = JSON.parse(row.tally ?? 'null') as Stored['tally'];
      const isEdit =
        input !== undefined && (row.status === 'edited' || (row.status === 'approved' && !tally));
      const editedBy = isEdit ? by : tally?.edit?.by;
      const names = [by, voter?.name, editedBy, ...(tally?.policies.flatMap((it) => it.approvedBy) ?? [])];
      const people = `\n${[...new Set(names.filter(Boolean))].join('\n')}\n`;
      const { tool } = JSON.parse(row.request) as Stored['request'];
      await db
        .updateTable('approvals')
        .set({ decidedAt: at, tool, people, editedBy: editedBy ?? null })
        .where('position', '=', row.position)
        .execute();
    }
    after = rows.at(-1)?.position;
  }
}
