import type { Attachment, StoredContent } from '../../models/attachments.js';
import type { Json } from '../json.js';

/** Turns, notes and messages hold only an attachment's head, since they are read far more often than its content. */
export interface AttachmentsTable {
  sessionId: string;
  id: string;
  head: Json<Attachment>;
  content: Json<StoredContent>;
}
