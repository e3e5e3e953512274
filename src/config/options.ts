import { z } from 'zod';
import { fullModelName, modelOptions } from './options/models.js';
import { webOptions } from './options/web.js';

const count = z.int().positive();
const credit = z.string().trim().max(2000).optional();

/** Holdfast's own options: top-level keys in any settings file. */
export const optionsSchema = z.object({
  maxParallelCalls: count.default(10),
  maxParallelHooks: count.default(12),
  maxResponseResultChars: count.default(200_000),
  maxCommandOutputBytes: count.default(256 * 1024 * 1024),
  maxInstructionChars: count.optional(),
  maxRepeatedCalls: z.int().min(3).optional(),
  strictExitCodes: z.boolean().default(false),
  approvalExpiryMs: count.optional(),
  retentionDays: count.max(36_500).optional(),
  maxAgentDepth: z.int().nonnegative().default(5),
  maxScriptAgents: count.max(1_000_000).default(100_000),
  /** What names such as `sonnet` stand for, wherever a model is named. */
  modelAliases: z.record(z.string(), fullModelName).default({}),
  moveToBackground: z.boolean().default(true),
  backgroundAfterMs: count.default(120_000),
  taskLifetimeMs: count.default(24 * 60 * 60 * 1000),
  bashTimeoutMs: count.default(120_000),
  maxSchedules: z.int().nonnegative().default(50),
  guard: z
    .strictObject({
      enabled: z.boolean().optional(),
      allowUnguarded: z.boolean().optional(),
      allowWrite: z.array(z.string().trim().min(1).max(4096)).max(50).optional(),
    })
    .optional(),
  ...modelOptions,
  ...webOptions,
  /** Adds to a Bash result the diff of the files that the command changed. */
  bashDiff: z.boolean().default(false),
  /** False takes no checkpoints, so turns cannot be rewound. */
  checkpoints: z.boolean().optional(),
  /** Modules that export tools. A relative path starts at the project's root. */
  customTools: z.array(z.string().min(1)).default([]),
  deferTools: z.boolean().default(true),
  /** How long the start of a turn waits for MCP servers to list their tools. */
  mcpWaitMs: z.int().positive().max(600_000).default(15_000),
  // Claude Code's keys for how a model should write.
  language: z.string().trim().min(1).max(100).optional(),
  attribution: z.object({ commit: credit, pr: credit }).optional(),
  includeCoAuthoredBy: z.boolean().optional(),
});

export type Options = z.infer<typeof optionsSchema>;
