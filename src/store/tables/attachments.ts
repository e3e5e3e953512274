import type { AttachmentBlock } from '../../models/messages.js';
import type { Json } from '../json.js';

/** A turn's attachments, until they enter the transcript. They are not in the turn's row, which every step reads. */
export interface AttachmentsTable {
  turnId: string;
  blocks: Json<AttachmentBlock[]>;
}
