// A tool's input that a JSON Schema describes.
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { digest } from '../../text/ids.js';
import { isWrapped, toolSchemaOf } from './for-models.js';
import { judgeOutput, type Judgement } from './judge.js';
import type { Schema } from './walk.js';

/** Every stage of a call parses its input again, and a check may use up its whole time limit. */
const refusals = new LRUCache<string, Judgement>({ max: 1000 });

export function inputFor(schema: Schema): { input: z.ZodType; judge: (input: unknown) => Judgement } {
  const text = JSON.stringify(schema);
  const wrapped = isWrapped(schema);
  const judge = (input: unknown): Judgement => {
    const key = digest(`${text} ${JSON.stringify(input)}`);
    const judgement = refusals.get(key) ?? judgeOutput(text, wrapped, input);
    if ('faults' in judgement) refusals.set(key, judgement);
    return judgement;
  };
  const input = z.unknown().superRefine((value, context) => {
    const judgement = judge(value);
    for (const message of 'faults' in judgement ? judgement.faults : [])
      context.addIssue({ code: 'custom', message });
  });
  return { input: input.meta(toolSchemaOf(schema)), judge };
}
