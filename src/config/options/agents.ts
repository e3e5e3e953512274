import { z } from 'zod';

export const agentOptions = {
  maxAgentDepth: z.int().nonnegative().default(5),
  /** What names such as `sonnet` stand for, in an Agent call or a definition. */
  modelAliases: z
    .record(z.string(), z.string().regex(/^(anthropic|openai)\/\S+$/, 'write anthropic/NAME or openai/NAME'))
    .default({}),
};
