import type { ColumnDefinitionBuilder, CreateTableBuilder } from 'kysely';
import type { Db } from '../store.js';

type Column = (table: CreateTableBuilder<string, string>, name: string) => CreateTableBuilder<string, string>;
type Refine = (column: ColumnDefinitionBuilder) => ColumnDefinitionBuilder;

function column(type: 'text' | 'integer' | 'bigint' | 'double precision', refine?: Refine): Column {
  return (table, name) => table.addColumn(name, type, refine);
}

export const key: Column = column('text', (it) => it.primaryKey());
/** Rises with every row, and is never reused. */
export const serial: Column = column('integer', (it) => it.primaryKey().autoIncrement());
export const text: Column = column('text', (it) => it.notNull());
export const optionalText: Column = column('text');
export const integer: Column = column('bigint', (it) => it.notNull());
export const optionalInteger: Column = column('bigint');
export const counter: Column = column('bigint', (it) => it.notNull().defaultTo(0));

/** The id of a row in another table. Deleting that row deletes this one. */
export function ownedBy(target: string): Column {
  return column('text', (it) => it.notNull().references(target).onDelete('cascade'));
}

export async function createTable(
  db: Db,
  name: string,
  columns: Record<string, Column>,
  keys: { primary?: string[]; unique?: string[][]; indexes?: string[][] } = {},
): Promise<void> {
  let table: CreateTableBuilder<string, string> = db.schema.createTable(name);
  for (const [columnName, add] of Object.entries(columns)) table = add(table, columnName);
  if (keys.primary) table = table.addPrimaryKeyConstraint(`${name}_key`, keys.primary);
  for (const names of keys.unique ?? []) table = table.addUniqueConstraint([name, ...names].join('_'), names);
  await table.execute();
  for (const names of keys.indexes ?? []) {
    await db.schema
      .createIndex([name, ...names].join('_'))
      .on(name)
      .columns(names)
      .execute();
  }
}
