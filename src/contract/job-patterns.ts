import { z } from 'zod';
import { next } from './basics.js';

const item = z.object({ position: z.int(), key: z.string() });

const piece = z.object({
  kind: z
    .enum(['text', 'kept', 'varies'])
    .describe('`kept`: code that did not change. `varies`: the variation that `text` names'),
  text: z.string(),
});
export type PatternPiece = z.infer<typeof piece>;

const variation = z.object({
  name: z
    .string()
    .describe(
      '`$1` and so on for a piece; `preceded by` and `followed by` for the code around it; `in file`',
    ),
  distinct: z.int().describe('How many values it has'),
  values: z
    .array(z.object({ text: z.string(), items: z.int(), example: item }))
    .describe('The commonest first. Of more than 20, the 10 commonest and the 10 rarest'),
});
export type PatternVariation = z.infer<typeof variation>;

const edit = z.object({
  about: z.enum(['lines', 'newFile', 'deletedFile', 'rename', 'mode', 'binary']),
  removed: z.array(piece),
  added: z.array(piece),
  items: z.int().describe("How many of the pattern's items make it"),
  times: z.object({ least: z.int(), most: z.int() }).describe('How often one of those makes it'),
  variations: z.array(variation),
  example: z.object({ removed: z.string(), added: z.string() }).describe('Whole lines, from its first item'),
});
export type PatternEdit = z.infer<typeof edit>;

const pattern = z.object({
  id: z.string().describe('Changes whenever an item joins or leaves it, or gets another change'),
  shape: z.string().describe('Stays the same for as long as its edits do'),
  mixed: z.boolean().optional().describe('Each item makes only some of the edits, all of which are common'),
  edits: z.array(edit).describe('At most 20, which are all that its items make'),
  items: z.array(item),
});
export type Pattern = z.infer<typeof pattern>;

const outlier = item.extend({
  note: z.string().describe('How it differs from the nearest pattern, or why it was not compared'),
  example: edit.shape.example.optional().describe('Its rarest edit. Only the first 200 outliers have it'),
});
export type Outlier = z.infer<typeof outlier>;

export const jobPatterns = z.object({
  items: z.int().describe('How many were looked at. Each is in one pattern, or is an outlier'),
  patterns: z.array(pattern).describe('The largest first'),
  outliers: z.array(outlier).describe('The most unusual first'),
  next,
});
export type JobPatterns = z.infer<typeof jobPatterns>;
