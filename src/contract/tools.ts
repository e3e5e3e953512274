import { z } from 'zod';
import { OUTLETS } from '../tools/tool.js';
import { name, pageBy } from './basics.js';
import { placement } from './hosts.js';
import { settingsFlags, turnRequest, turnView } from './turns.js';

const { session, cwd, defaultCwd, env, model, metadata } = turnRequest.shape;

/** Where calls would run, and under which rules. */
export const toolsRequest = z.strictObject({
  session,
  cwd,
  defaultCwd,
  env,
  model,
  metadata: metadata.describe('For the turns that follow. A listing only checks it'),
  ...placement,
  ...settingsFlags,
  external: z
    .enum(['fresh', 'recent', 'none'])
    .optional()
    .describe(
      'MCP and custom tools: ask them now (the default), accept an earlier listing, or leave them out',
    ),
});
export type ToolsRequest = z.input<typeof toolsRequest>;

export const toolView = z.object({
  name: z.string(),
  description: z.string(),
  input_schema: z.record(z.string(), z.unknown()),
  readOnly: z.boolean().describe('Whatever its input'),
  unconfined: z.boolean().describe('It runs commands or reaches the network'),
  offeredIn: z.array(z.enum(OUTLETS)).describe("Where it is offered, beside Holdfast's own sessions"),
});
export type ToolView = z.infer<typeof toolView>;

export const toolsView = z.object({
  cwd: z.string().describe("The directory that was asked for, or the session's"),
  mode: settingsFlags.mode.describe("The mode that was asked for, or the session's"),
  tools: z.array(toolView),
  notices: z.array(z.string()).describe('For a person'),
});
export type ToolsView = z.infer<typeof toolsView>;

export const callsQuery = z.object({
  ...pageBy(/^\d{1,15}\.\d{1,15}\.[\w-]{1,200}$/),
  session: name.optional().describe('The calls of this session, and the jobs that its MCP clients started'),
  job: name.optional().describe('The call that started this job'),
});
export type CallsQuery = Partial<z.output<typeof callsQuery>>;

export const callView = z.object({
  session: z.string(),
  turn: z.string(),
  tool: z.string(),
  input: z.string().describe('The start of it, as JSON'),
  status: turnView.shape.status.describe('Of the turn'),
  job: z.string().optional(),
  createdAt: z.string(),
});
export type CallView = z.infer<typeof callView>;
