import { z } from 'zod';
import type { AttachmentBlock } from '../models/attachments.js';
import type { Message } from '../models/messages.js';
import type { Note } from '../store/tables/sessions.js';
import type { TurnEnding, TurnStatus } from '../store/tables/turns.js';
import type { ArtifactView } from './artifacts.js';
import { attachments } from './attachments.js';
import { name } from './basics.js';
import type { Metadata } from './metadata.js';

/** One line of an export. Environments and settings are left out, since they may hold secrets. */
export type ExportRecord =
  | {
      type: 'session';
      id: string;
      parent?: string;
      label?: string;
      cwd: string;
      model?: string;
      metadata?: Metadata;
      createdAt: string;
    }
  | ({
      type: 'turn';
      id: string;
      number: number;
      status: TurnStatus;
      createdAt: string;
      metadata?: Metadata;
    } & TurnEnding)
  | { type: 'message'; turn: string; byPerson: boolean; message: Message }
  /** Sent, and not yet read. */
  | { type: 'note'; sender: Note['sender']; text: string; attachments?: AttachmentBlock[] }
  | ({ type: 'artifact' } & ArtifactView)
  | { type: 'agent'; session: string; label?: string }
  /** An export without this line was cut short. */
  | { type: 'end' };

export const exportRecord = z
  .looseObject({ type: z.enum(['session', 'turn', 'message', 'note', 'artifact', 'agent', 'end']) })
  .describe('One line of an export. An export that does not close with `end` was cut short');

const text = z.string().regex(/\S/, 'must not be empty');
const key = name.optional().describe('Makes sending twice harmless');
const delivery = z
  .enum(['queued', 'started', 'waiting'])
  .describe('For an open turn; in a turn started for it; or until the next turn, where no model has worked');
const reader = z.string().optional().describe('The turn that is to read the message');

export const messageRequest = z.strictObject({ text, attachments, key });

export const messageReceiptView = z.object({ session: z.string(), delivery, turn: reader });
export type MessageReceiptView = z.infer<typeof messageReceiptView>;

export const interruptRequest = z.strictObject({
  text: text.optional().describe('A message to go on with'),
  attachments,
  key,
});

export const interruptionView = z.object({
  session: z.string(),
  interrupted: z.string().optional().describe('The turn that was running, if any'),
  delivery: delivery.optional(),
  turn: reader,
});
export type InterruptionView = z.infer<typeof interruptionView>;

export const forkRequest = z.strictObject({
  at: name.optional().describe("A turn's id or number; by default the last that has ended"),
  name: name.optional().describe("The new session's name"),
});
export type ForkRequest = z.input<typeof forkRequest>;

export const forkView = z.object({ session: z.string(), from: z.string(), at: z.string() });
export type ForkView = z.infer<typeof forkView>;

export const deletionView = z.object({
  deleted: z.array(z.string()).describe('The session and its sub-agents'),
  keptWorktrees: z.array(z.string()).describe('Folders that may hold unmerged work'),
});
export type DeletionView = z.infer<typeof deletionView>;

export const gcRequest = z.strictObject({
  olderThanMs: z
    .int()
    .min(0)
    .default(30 * 24 * 60 * 60 * 1000),
  dryRun: z.boolean().default(false),
});
export type GcRequest = z.input<typeof gcRequest>;

export const gcView = z.object({
  dryRun: z.boolean(),
  spools: z.number(),
  outputs: z.number(),
  bytes: z.number().describe('The size of those spools and outputs'),
  journalEntries: z.number(),
  environments: z.number().describe('Stored environments and settings that were erased'),
  abandonedJobs: z.number().describe('Jobs whose submission was cut off and never repeated'),
  notices: z.array(z.string()).optional().describe("Why some hosts' files were left"),
});
export type GcView = z.infer<typeof gcView>;
