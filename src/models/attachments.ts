// Files that a person sends with a message.

export const ATTACHMENT_KINDS = ['text', 'image', 'pdf'] as const;

/** What is known of one without its content. */
export interface Attachment {
  /** A digest of its name and content. */
  id: string;
  name: string;
  kind: (typeof ATTACHMENT_KINDS)[number];
  /** As it is stored. An image may have been scaled down. */
  bytes: number;
  pages?: number;
  /** An estimate of what it takes in a request. */
  tokens: number;
}

/** `data` is base64. */
export type StoredContent =
  | { form: 'text'; text: string }
  | {
      form: 'image';
      mediaType: 'image/jpeg' | 'image/png' | 'image/gif' | 'image/webp';
      data: string;
      /** What of the original cannot be seen in it. */
      notice?: string;
    }
  /** `text` is what could be extracted, for a model that reads no PDF. */
  | { form: 'pdf'; data: string; text: string };

export interface AttachedFile {
  head: Attachment;
  content: StoredContent;
}

export interface AttachmentBlock extends Attachment {
  type: 'attachment';
  /** Absent as the transcript stores it. `path` is where a model can read one that was set aside. */
  content?: StoredContent | { form: 'reference'; path: string };
}

export function bytesOf(content: StoredContent): Uint8Array {
  return content.form === 'text' ? Buffer.from(content.text) : Buffer.from(content.data, 'base64');
}

export function mediaTypeOf(content: StoredContent): string {
  if (content.form === 'image') return content.mediaType;
  return content.form === 'pdf' ? 'application/pdf' : 'text/plain';
}

export function nameAll(attachments: readonly Pick<Attachment, 'name'>[]): string {
  return attachments.map(({ name }) => JSON.stringify(name)).join(', ');
}
