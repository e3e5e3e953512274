import { z } from 'zod';
import { CALL_FORMATS } from '../store/tables/turns.js';
import { name } from './basics.js';

export const callFormat = z.enum(CALL_FORMATS);
export type CallFormat = z.infer<typeof callFormat>;

export const loopRequest = z
  .strictObject({
    format: callFormat.describe('The API whose model made the calls'),
    response: z.string().max(1000).optional().describe("The id of the model's response"),
    received: name.optional().describe('The latest turn whose results the caller had before this response'),
  })
  .describe(
    "With `calls` and a `session`: they come from the caller's own agent loop. A response that is sent again gets its earlier turn, " +
      '`key` counts only together with the session and the calls, and a `mode` that was asked for before does not undo a change of mode',
  );
export type LoopRequest = z.infer<typeof loopRequest>;
