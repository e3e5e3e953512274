import { z } from 'zod';
import { lenientObject } from '../../lenient.js';
import { oneLine } from '../coordination.js';

const MOST_METADATA_CHARS = 10_000;

/** Models send `3` and `"#3"` as well as `"3"`. */
const taskId = z.preprocess(
  (raw) => (typeof raw === 'number' || typeof raw === 'string' ? String(raw).replace(/^#/, '') : raw),
  z.string().max(100),
);

export const metadataSchema = z
  .record(z.string(), z.unknown())
  .refine(
    (value) => JSON.stringify(value).length <= MOST_METADATA_CHARS,
    `must be at most ${MOST_METADATA_CHARS} characters of JSON`,
  )
  .optional();

const subject = oneLine(500).min(1).describe('A short title: "Fix the login test"');
const description = z.string().max(20_000).describe('All that another agent needs in order to do it');
const activeForm = oneLine(500)
  .optional()
  .describe('The title while it is being done: "Fixing the login test"');
const taskIds = z.array(taskId).max(100).optional();

export const newTask = lenientObject({ subject, description, activeForm, metadata: metadataSchema });
export type NewTask = z.infer<typeof newTask>;

export const taskRequest = lenientObject({ taskId });

export const taskChange = lenientObject({
  taskId,
  subject: subject.optional(),
  description: description.optional(),
  activeForm,
  metadata: metadataSchema.describe('Merged into what is there; null removes a key'),
  status: z.enum(['pending', 'in_progress', 'completed', 'deleted']).optional(),
  owner: oneLine(200).optional().describe('An agent\'s name, "me", or "" to release the task'),
  addBlocks: taskIds.describe('Tasks that must wait for this one'),
  addBlockedBy: taskIds.describe('Tasks that this one must wait for'),
});
export type TaskChange = z.infer<typeof taskChange>;

export interface TaskLine {
  id: string;
  subject: string;
  status: NonNullable<TaskChange['status']>;
  owner?: string;
  /** Only those that are not completed. */
  blockedBy: string[];
}

export interface SharedTask extends TaskLine, NewTask {
  blocks: string[];
}
