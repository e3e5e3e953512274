import { z } from 'zod';

/** A name or key that a user chose. */
export const name = z
  .string()
  .min(1)
  .max(200)
  .refine((text) => text.isWellFormed() && !/\p{Cc}/u.test(text), 'must have no control characters');

export const absolutePath = z.string().regex(/^\/[^\0]*$/, 'must be an absolute path');

export const byId = z.object({ id: name });

export const page = {
  limit: z.coerce.number().int().min(1).max(1000).default(200),
  after: name.optional().describe('The `next` of the page before'),
};

export const next = z.string().optional().describe('Present if there are more');

/** Takes rows that were fetched with a limit one higher. */
export function paged<Row>(
  rows: Row[],
  limit: number,
  cursorOf: (row: Row) => string,
): { rows: Row[]; next?: string } {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { rows: rows.slice(0, limit), next: last === undefined ? undefined : cursorOf(last) };
}
