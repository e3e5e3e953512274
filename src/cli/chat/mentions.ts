// `@path` in a message attaches that file.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { AttachmentRequest } from '../../client/index.js';
import { userHome } from '../../config/home.js';
import { InputError } from '../../errors/input-error.js';
import { readBytes } from '../input.js';
import type { Entry } from './history.js';

const MENTION = /(?<![^\s(])@(?:"([^"\n]{1,1000})"|([^\s"]{1,1000}))/g;
const IMAGE = /\.(?:png|jpe?g|gif|webp|tiff?|avif|pdf)$/i;
/** As many as one message takes. */
const MOST_FILES = 20;

export function mentionsIn(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(MENTION), ([, quoted, bare]) => quoted ?? bare ?? ''))];
}

export function mentionOf(path: string): string {
  return /\s/.test(path) ? `@"${path}"` : `@${path}`;
}

export function resolveTyped(path: string, folder: string): string {
  return resolve(
    folder,
    path.replace(/^~(?=\/)/, () => userHome(process.env)),
  );
}

function kindOf(path: string, folder: string): 'file' | 'other' | undefined {
  try {
    return statSync(resolveTyped(path, folder)).isFile() ? 'file' : 'other';
  } catch {
    return undefined; // Whatever follows an @ may be no path at all.
  }
}

/** Text from elsewhere must not be able to send the model a file, so pasted mentions are only text. */
export function findMentioned(
  { text, pasted }: Entry,
  folder: string,
): { files: string[]; missing: string[] } {
  const files = new Set<string>();
  const missing: string[] = [];
  const inert = new Set(pasted.map(withoutPunctuation));
  for (const mention of mentionsIn(text)) {
    const bare = withoutPunctuation(mention);
    if (inert.has(bare)) continue;
    const file = [mention, bare].find((path) => kindOf(path, folder) === 'file');
    if (file !== undefined) files.add(file);
    else if (/\.\w+$/.test(bare) && !kindOf(bare, folder)) missing.push(bare);
  }
  return { files: [...files], missing };
}

function withoutPunctuation(mention: string): string {
  return mention.replace(/[.,;:!?)]+$/, '');
}

export async function readMentioned(files: string[], folder: string): Promise<AttachmentRequest[]> {
  if (files.length > MOST_FILES)
    throw new InputError(`A message takes ${MOST_FILES} files; this one names ${files.length}.`);
  const attachments: AttachmentRequest[] = [];
  for (const name of files)
    attachments.push({ name, data: (await readBytes(resolveTyped(name, folder))).toString('base64') });
  return attachments;
}

/** A terminal pastes the path of a file that is dropped on it, quoted or escaped as for a shell. */
export function droppedImage(pasted: string): string | undefined {
  const text = pasted.trim();
  if (text.length > 1000 || text.includes('\n')) return undefined;
  const path = /^(['"])(.*)\1$/.exec(text)?.[2] ?? text.replace(/\\(.)/g, '$1');
  return path.startsWith('/') && IMAGE.test(path) && kindOf(path, '/') === 'file' ? path : undefined;
}
