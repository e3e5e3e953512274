import { z } from 'zod';
import { MOST_METADATA_KEYS } from '../store/tables/metadata.js';

export type { Metadata } from '../store/tables/metadata.js';

const KEY = /^[a-zA-Z0-9][\w.:/-]{0,63}$/;
const MOST_VALUE_CHARS = 500;

const value = z
  .string()
  .max(MOST_VALUE_CHARS)
  .refine((text) => text.isWellFormed() && !/\p{Cc}/u.test(text), 'must have no control characters');

/** The keys are checked on the raw input, because a record drops `__proto__` without a word. */
function checkKeys(raw: unknown, context: z.RefinementCtx): unknown {
  const keys = typeof raw === 'object' && raw !== null ? Object.keys(raw) : [];
  const bad = keys.find((key) => !KEY.test(key));
  if (keys.length > MOST_METADATA_KEYS) context.addIssue(`must have at most ${MOST_METADATA_KEYS} keys`);
  else if (bad !== undefined)
    context.addIssue(
      `has the key ${JSON.stringify(bad.slice(0, 80))}. A key is 1 to 64 letters, digits and _ . : / -, and starts with a letter or digit`,
    );
  return raw;
}

const pairs = z.record(z.string(), value);

export const metadata = z
  .preprocess<unknown, typeof pairs, Record<string, string>>(checkKeys, pairs)
  .describe(`Your own labels: at most ${MOST_METADATA_KEYS}. No model sees them`);

export const metadataView = z
  .record(z.string(), z.string())
  .optional()
  .describe("The submitter's own labels");

/** For a list's query. An empty object narrows nothing. */
export const metadataFilter = z
  .string()
  .transform((text, context): Record<string, string> => {
    try {
      return JSON.parse(text) as Record<string, string>;
    } catch {
      context.addIssue('must be a JSON object, such as {"order":"A-17"}');
      return z.NEVER;
    }
  })
  .pipe(metadata)
  .transform((wanted) => (Object.keys(wanted).length > 0 ? wanted : undefined))
  .optional()
  .describe('A JSON object. Only what has all of these labels');
