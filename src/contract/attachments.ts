import { z } from 'zod';
import { ATTACHMENT_KINDS } from '../models/attachments.js';
import { name } from './basics.js';

const MOST_ATTACHMENTS = 20;

const attachmentRequest = z
  .strictObject({
    name: name.describe('What the model and people see it as. The content decides its kind'),
    data: z.string().optional().describe('An image, a PDF or a text file, in base64'),
    text: z.string().optional().describe('In place of `data`'),
  })
  .refine(({ data, text }) => (data === undefined) !== (text === undefined), 'needs either `data` or `text`');
export type AttachmentRequest = z.input<typeof attachmentRequest>;

export const attachments = z
  .array(attachmentRequest)
  .max(MOST_ATTACHMENTS)
  .optional()
  .describe('Files for the model: 20 MiB and 100 pages of PDF in all');

export const attachmentSummary = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(ATTACHMENT_KINDS),
  bytes: z.int().describe('As stored: text in UTF-8, and an image perhaps scaled down'),
  pages: z.int().optional(),
});
export type AttachmentSummary = z.infer<typeof attachmentSummary>;

export const attachmentView = attachmentSummary.extend({
  mediaType: z.string(),
  data: z.string().describe('Base64'),
});
export type AttachmentView = z.infer<typeof attachmentView>;
