import { z } from 'zod';
import { name, next } from './basics.js';

/** A view names at most this many files, and as many conflicts. Its counts are whole. */
export const MOST_LISTED_FILES = 1000;

const path = z.string().describe('From `root`');

export const rewindPoint = z.object({
  turn: z.string(),
  number: z.int().describe('From 1'),
  prompt: z.string().describe('Its first 200 characters'),
  createdAt: z.string(),
  checkpoint: z
    .enum(['none', 'taken', 'failed', 'expired'])
    .describe('`none` if the turn only read, or worked outside a git repository'),
});
export type RewindPoint = z.infer<typeof rewindPoint>;

export const rewindPointsView = z.object({
  points: z.array(rewindPoint).describe("The session's model turns, oldest first"),
  undoable: z
    .string()
    .optional()
    .describe('The latest rewind of this session, or the one that made it, unless it has been undone'),
});
export type RewindPointsView = z.infer<typeof rewindPointsView>;

export const undoRequest = z.strictObject({
  dryRun: z.boolean().default(false).describe('Change nothing, and say what would happen'),
  onConflict: z
    .enum(['refuse', 'keep', 'overwrite'])
    .default('refuse')
    .describe('If someone else has changed a file: do nothing at all, leave that file, or replace it too'),
});
export type UndoRequest = z.input<typeof undoRequest>;

export const rewindRequest = undoRequest.extend({
  turn: name.describe("A model turn's id, or its number in the session"),
  name: name.optional().describe("The new session's name"),
});
export type RewindRequest = z.input<typeof rewindRequest>;

export const restorationView = z.object({
  dryRun: z.boolean(),
  root: z.string().optional().describe('The top of the working directory. Absent without a checkpoint'),
  files: z
    .array(z.object({ path, action: z.enum(['restore', 'recreate', 'delete']) }))
    .describe('What is changed. A conflict is among them only with `overwrite`'),
  fileCount: z.int(),
  conflicts: z.array(z.object({ path, reason: z.string() })).describe('Files that someone else has changed'),
  conflictCount: z.int(),
  notUndone: z.array(z.string()).describe('What stays as it is, in sentences'),
});
export type RestorationView = z.infer<typeof restorationView>;

export const rewindView = restorationView.extend({
  id: z.string().optional().describe('For undoing it. Absent in a dry run'),
  from: z.string().describe('The session that was rewound. Its transcript stays whole'),
  turn: z.string(),
  prompt: z.string().describe("That turn's prompt, to edit and send again"),
  session: z.string().optional().describe('The fork, which ends before that turn. Absent in a dry run'),
});
export type RewindView = z.infer<typeof rewindView>;

export const undoView = restorationView.extend({
  id: z.string(),
  session: z.string().describe('The session that had been rewound, which fits the files again'),
});
export type UndoView = z.infer<typeof undoView>;

export const changedFile = z.object({
  path,
  status: z.enum(['added', 'modified', 'deleted']),
  diff: z.string().describe('Unified, with a `diff --git` header. Only the header if it is `omitted`'),
  added: z.int(),
  removed: z.int(),
  omitted: z.enum(['binary', 'large', 'secret']).optional().describe('Why its lines are not shown'),
  shared: z.boolean().optional().describe('Someone else changed it too, so some of the lines may be theirs'),
});
export type ChangedFile = z.infer<typeof changedFile>;

export const changesPage = z.object({
  root: z.string().optional().describe('The top of the working directory. Absent without a checkpoint'),
  files: z.array(changedFile).describe('By path. A page ends early once it holds 1 MB of diffs'),
  total: z.int().describe('How many files there are on all pages'),
  notices: z.array(z.string()).describe('What the diff leaves out'),
  next,
});
export type ChangesPage = z.infer<typeof changesPage>;
