import type { Attachment, AttachedFile } from '../models/attachments.js';
import type { Message, UserBlock } from '../models/messages.js';
import { fromJson, toJson } from './json.js';
import type { Db, Tx } from './store.js';

/** Returns their heads, or undefined if there are none. A file that the session has already takes no more room. */
export async function saveAttachments(
  { db }: Tx,
  sessionId: string,
  files: readonly AttachedFile[] = [],
): Promise<Attachment[] | undefined> {
  for (const { head, content } of files) {
    await db
      .insertInto('attachments')
      .values({ sessionId, id: head.id, head: toJson(head), content: toJson(content) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  return files.length > 0 ? files.map(({ head }) => head) : undefined;
}

export async function findAttachment(
  db: Db,
  sessionId: string,
  id: string,
): Promise<AttachedFile | undefined> {
  const row = await db
    .selectFrom('attachments')
    .select(['head', 'content'])
    .where('sessionId', '=', sessionId)
    .where('id', '=', id)
    .executeTakeFirst();
  return row && { head: fromJson(row.head), content: fromJson(row.content) };
}

/** Gives each attachment of a message its content, unless it has one. Any other message is returned as it is. */
export async function withAttachments(db: Db, sessionId: string, message: Message): Promise<Message> {
  if (message.role !== 'user' || !message.content.some(({ type }) => type === 'attachment')) return message;
  const content: UserBlock[] = [];
  for (const block of message.content) {
    const isBare = block.type === 'attachment' && !block.content;
    content.push(
      isBare ? { ...block, content: (await findAttachment(db, sessionId, block.id))?.content } : block,
    );
  }
  return { role: 'user', content };
}

export async function copyAttachments(tx: Tx, from: string, to: string, heads: Attachment[]): Promise<void> {
  for (const { id } of heads) {
    const file = await findAttachment(tx.db, from, id);
    if (file) await saveAttachments(tx, to, [file]);
  }
}
