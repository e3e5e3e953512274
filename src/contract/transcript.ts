import { z } from 'zod';
import { approvalView } from './approvals.js';
import { attachmentSummary } from './attachments.js';
import { resultView, turnView } from './turns.js';

export const callSummary = z.object({
  key: z.string().describe('Unique everywhere'),
  id: z.string().describe('The id that the caller or the model gave it'),
  turn: z.string(),
  tool: z.string(),
  summary: z.string().optional().describe('Absent until its input has been checked'),
  status: z.enum(['queued', 'waiting', 'running', 'finished']).describe('`waiting` is for a person'),
  errorKind: resultView.shape.errorKind,
  agent: z.string().optional().describe('The session of the sub-agent that it waits or waited for'),
  createdAt: z.string(),
  decidedAt: z.string().optional().describe('When it was allowed or denied'),
  startedAt: z.string().optional(),
  finishedAt: z.string().optional(),
  waits: z
    .array(
      z.object({
        approval: z.string(),
        status: approvalView.shape.status,
        by: z.string().optional(),
        openedAt: z.string(),
        settledAt: z.string().optional(),
      }),
    )
    .describe('Each time that it waited for a person'),
  retriedAt: z.array(z.string()).describe('Each time that a worker took it over from one that had died'),
});
export type CallSummary = z.infer<typeof callSummary>;

export const callDetail = callSummary.extend({
  input: z.unknown(),
  content: resultView.shape.content.optional().describe('Its result'),
});
export type CallDetail = z.infer<typeof callDetail>;

const transcriptCall = callSummary.extend({
  input: z.unknown().optional().describe('Absent if it is long'),
  output: z.string().describe("The start of its result's text; while it runs, its latest output"),
  clipped: z.boolean().describe('The call itself has more: a long input or result, or images'),
});
export type TranscriptCall = z.infer<typeof transcriptCall>;

const transcriptEntry = z.object({
  position: z.int().describe('From 0. Results are shown with their calls, so there are gaps'),
  turn: z.string(),
  author: z
    .enum(['person', 'assistant', 'system'])
    .describe('`system` is a hook, a task, a job or another agent'),
  text: z.string(),
  attachments: z.array(attachmentSummary).optional(),
  thinking: z.string().optional(),
  calls: z.array(transcriptCall),
});
export type TranscriptEntry = z.infer<typeof transcriptEntry>;

export const transcriptPage = z.object({
  entries: z.array(transcriptEntry).describe('Oldest first'),
  start: z.int().describe('The first position that the page covers; the `before` of the page before it'),
  end: z.int().describe('The position after the page; the `from` of the page after it'),
  length: z.int().describe('The position after the whole transcript'),
  turns: z
    .array(
      z.object({
        id: z.string(),
        status: z.enum(['running', 'completed', 'failed', 'cancelled']),
        reason: z.string().optional().describe('Why it failed, was cancelled or stopped early'),
      }),
    )
    .describe("Those of the entries, and the session's latest"),
  draft: z.string().describe('What the model has said so far of a response that is not yet an entry'),
  delay: turnView.shape.delay,
  unread: z.array(z.string()).describe('Messages from people that the model has yet to read'),
  lastEvent: z.int().describe('Later `text.delta` and `call.progress` events add to `draft` and `output`'),
});
export type TranscriptPage = z.infer<typeof transcriptPage>;
