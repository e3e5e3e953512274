// Code says `sessionId` and the database `session_id`. Kysely's own plugin for that copies every query's tree.

function remembering(convert: (name: string) => string): (name: string) => string {
  const known = new Map<string, string>();
  return (name) => known.get(name) ?? (known.set(name, convert(name)).get(name) as string);
}

export const toColumnName = remembering((name) =>
  name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
);

export const toFieldName = remembering((name) =>
  name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase()),
);

/** Begins the name of a column that opens a part of its row. See joined.ts. */
export const PART = '$';

export function toRow(fields: readonly string[], values: readonly unknown[]): Record<string, unknown> {
  const row: Record<string, unknown> = {};
  let current: Record<string, unknown> | null = row;
  for (let index = 0; index < fields.length; index += 1) {
    const field = fields[index] as string;
    if (field[0] === PART) row[field.slice(1)] = current = values[index] === null ? null : {};
    else if (current) current[field] = values[index];
  }
  return row;
}
