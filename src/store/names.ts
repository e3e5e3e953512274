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

export function toRow(fields: readonly string[], values: readonly unknown[]): Record<string, unknown> {
  const row: Record<string, unknown> = {};
  fields.forEach((field, index) => (row[field] = values[index]));
  return row;
}
