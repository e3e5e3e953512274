// A reference names a file that is written only when a call asks for it, so a result is not stored twice.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { bytesOf, type AttachmentBlock } from '../models/attachments.js';
import { textOf, type ToolResultBlock, type UserBlock } from '../models/messages.js';
import { tokensIn } from '../models/tokens.js';
import type { Access } from '../permissions/judged-tool.js';
import type { TurnScope } from '../runtime/scope.js';
import { findAttachment } from '../store/attachments.js';
import type { Db } from '../store/store.js';
import { readEntries } from '../store/transcript.js';
import { saveOutput, saveWhole } from './long-results.js';

/** Well above the size of a reference, which is therefore never replaced in its turn. */
const LARGE_TOKENS = 500;
const FILE_NAME = /earlier-(\d{1,9})-(\d{1,9})\.txt/g;
const ATTACHMENT_ID = /att_[0-9a-f]{32}/g;
const REFERENCE_TOKENS = 60;

export function isLarge(block: UserBlock): block is ToolResultBlock | AttachmentBlock {
  // A PDF counts even where it goes as a short text, so that the answer is the same before and after it is loaded.
  if (block.type === 'attachment')
    return block.content?.form !== 'reference' && (block.kind !== 'text' || block.tokens >= LARGE_TOKENS);
  return block.type === 'tool_result' && tokensIn(block.content) >= LARGE_TOKENS;
}

export function referenceTo(
  result: ToolResultBlock | AttachmentBlock,
  outputs: string,
  position: number,
  index: number,
): UserBlock {
  if (result.type === 'attachment')
    return {
      ...result,
      tokens: REFERENCE_TOKENS,
      content: { form: 'reference', path: attachmentPath(outputs, result.id) },
    };
  const path = join(outputs, `earlier-${position}-${index}.txt`);
  const hasImage = typeof result.content !== 'string' && result.content.some(({ type }) => type === 'image');
  const text = `This result (${textOf(result.content).length} characters) was set aside to save room. Read it at ${path}`;
  return { ...result, content: `[${text}${hasImage ? ' (for its images, repeat the call)' : ''}]` };
}

export function attachmentPath(outputs: string, id: string): string {
  return join(outputs, id);
}

/** Writes the files of the references that a call is about to open. */
export async function restoreReferences(
  db: Db,
  { session, outputs }: TurnScope,
  accesses: readonly Access[],
): Promise<void> {
  const named = accesses.map((access) =>
    access.kind === 'command' ? access.command : access.kind === 'read' ? access.path : '',
  );
  for (const [id] of named.join('\n').matchAll(ATTACHMENT_ID)) {
    const path = attachmentPath(outputs, id);
    const file = existsSync(path) ? undefined : await findAttachment(db, session.id, id);
    if (file) await saveWhole(Buffer.from(bytesOf(file.content)), path);
  }
  for (const [name, position, index] of named.join('\n').matchAll(FILE_NAME)) {
    const path = join(outputs, name);
    if (existsSync(path)) continue;
    const [entry] = await readEntries(db, session.id, Number(position), 1);
    const block = entry?.message.content[Number(index)];
    if (block?.type === 'tool_result') await saveOutput(block.content, path);
  }
}
