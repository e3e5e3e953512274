// Step 10: a result that is too long for a model is saved whole, and replaced by a preview and its path.
import { mkdir, open, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { textOf, type ResultContent } from '../models/messages.js';
import { endOf, startOf } from '../text/clip.js';
import { newId } from '../text/ids.js';
import { renderScreen } from '../text/screen.js';

const PREVIEW_CHARS = 2000;
/** Far more than is shown, since a command's saved output may still hold its colours and redrawn lines. */
const TAIL_BYTES = 32 * 1024;
const OPENING = '<persisted-output>';

export interface SavedOutput {
  path: string;
  bytes: number;
}

export function sizeOf(content: ResultContent): number {
  return textOf(content).length;
}

export async function saveOutput(content: ResultContent, path: string): Promise<SavedOutput> {
  const text = textOf(content);
  await saveWhole(text, path);
  return { path, bytes: Buffer.byteLength(text) };
}

export async function saveWhole(content: string | Buffer, path: string): Promise<void> {
  // Another attempt may be saving the same content while a reader has the path already.
  const draft = `${path}.${newId('draft')}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, content, { flush: true });
  await rename(draft, path);
}

/** Shows the start and the end, since commands tend to say last what went wrong. Images stay. */
export async function previewOf(
  content: ResultContent,
  saved: SavedOutput,
  { chars = PREVIEW_CHARS, endChars }: { chars?: number; endChars?: number } = {},
): Promise<ResultContent> {
  const tailChars = Math.floor(Math.min(chars, PREVIEW_CHARS) / 4);
  const head = startOf(textOf(content), tailChars * 3);
  const text = [
    OPENING,
    `The output is too long to show (${saved.bytes} bytes). It is saved at: ${saved.path}`,
    'Open it with Read (offset, limit) or search it with Grep.',
    ...(tailChars > 0
      ? ['', 'It begins:', head.toWellFormed(), '', 'It ends:', await tailOf(saved, endChars ?? tailChars)]
      : []),
    '</persisted-output>',
  ].join('\n');
  if (typeof content === 'string') return text;
  return [{ type: 'text', text }, ...content.filter((block) => block.type === 'image')];
}

async function tailOf({ path, bytes }: SavedOutput, length: number): Promise<string> {
  const file = await open(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  if (!file) return '(That is not known: the saved file has been removed.)';
  try {
    const from = Math.max(0, bytes - TAIL_BYTES);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(bytes - from), 0, bytes - from, from);
    // The read may begin inside a character, and output that was dropped may end inside one.
    const text = buffer.toString('utf8', 0, bytesRead).replace(/^\uFFFD{1,3}|\uFFFD$/g, '');
    return endOf(renderScreen(text), length);
  } finally {
    await file.close();
  }
}

/** About what a preview takes beside the text that it shows. */
const FRAME_CHARS = 350;

export interface Shrinkable {
  content: ResultContent;
  /** Where to save it. Absent for a result that is never saved. */
  path?: string;
}

/** Brings the results of one response under the limit, largest first. Returns the new contents by index. */
export async function fitResponse(
  results: readonly Shrinkable[],
  limit: number,
): Promise<Map<number, ResultContent>> {
  const replaced = new Map<number, ResultContent>();
  let total = results.reduce((sum, { content }) => sum + sizeOf(content), 0);
  if (total <= limit) return replaced;
  const chars = Math.max(0, Math.min(PREVIEW_CHARS, Math.floor(limit / results.length) - FRAME_CHARS));
  const largestFirst = [...results.entries()].sort(([, a], [, b]) => sizeOf(b.content) - sizeOf(a.content));
  for (const [index, { content, path }] of largestFirst) {
    if (total <= limit || sizeOf(content) <= chars + FRAME_CHARS) break;
    if (path === undefined) continue;
    const preview = await previewOf(content, await saveOutput(content, path), { chars });
    total += sizeOf(preview) - sizeOf(content);
    replaced.set(index, preview);
  }
  return replaced;
}
