// A file that a provider refuses would fail its turn late, so each is decoded in full before anything is stored.
import type { AttachmentRequest } from '../contract/attachments.js';
import { InputError } from '../errors/input-error.js';
import { messageOf } from '../errors/message-of.js';
import { bytesOf, type AttachedFile, type Attachment, type StoredContent } from '../models/attachments.js';
import { IMAGE_TOKENS, tokensIn } from '../models/tokens.js';
import { clip } from '../text/clip.js';
import { digest } from '../text/ids.js';
import { decode } from '../tools/files/decoder.js';
import { fitImage, sniffImage } from '../tools/files/image.js';
import type { PdfText } from '../tools/files/pdf-thread.js';
import { decodeFile } from '../tools/files/text-file.js';

const MIB = 2 ** 20;
const MOST_BYTES = 20 * MIB;
const MOST_TEXT_BYTES = 2 * MIB;
/** Claude's limit for one request, which is the lowest of the providers'. */
const MOST_PAGES = 100;
const PDF_TIMEOUT_MS = 30_000;
const OTHER_WAY = 'Put it in the working directory instead, where the model can read it in parts.';

type Decoded = Pick<Attachment, 'tokens' | 'pages'> & { content: StoredContent };

/** @throws {InputError} naming the file. */
export async function readAttachments(given: readonly AttachmentRequest[] = []): Promise<AttachedFile[]> {
  const raw = given.map((attachment) => ({ ...attachment, bytes: bytesGiven(attachment) }));
  if (raw.reduce((sum, { bytes }) => sum + bytes.length, 0) > MOST_BYTES)
    throw new InputError(`The attachments are larger than the limit of ${MOST_BYTES / MIB} MiB in all.`);
  const files: AttachedFile[] = [];
  let allPages = 0;
  for (const { name, text, bytes } of raw) {
    const { content, ...size } = await (text === undefined
      ? decodeAny(name, bytes)
      : readText(name, bytes, text));
    allPages += size.pages ?? 0;
    if (allPages > MOST_PAGES)
      throw refuse(
        name,
        `brings the message to ${allPages} pages of PDF, and the limit is ${MOST_PAGES}. ${OTHER_WAY}`,
      );
    const id = `att_${digest(JSON.stringify([name, content])).slice(0, 32)}`;
    files.push({ head: { id, name, kind: content.form, bytes: bytesOf(content).length, ...size }, content });
  }
  return files;
}

function refuse(name: string, why: string): InputError {
  return new InputError(`The attachment ${JSON.stringify(name)} ${why}`);
}

/** Node's decoder skips whatever is no base64, which would turn a path or a URL into a file of noise. */
function bytesGiven({ name, data = '', text }: AttachmentRequest): Buffer {
  if (text !== undefined) return Buffer.from(text);
  const packed = data.replace(/[\r\n]/g, '');
  const bytes = Buffer.from(packed, 'base64');
  if (bytes.toString('base64') === packed) return bytes;
  throw refuse(
    name,
    'has `data` that is not plain, padded base64. Leave out any "data:" prefix, or send `text`.',
  );
}

async function decodeAny(name: string, bytes: Buffer): Promise<Decoded> {
  if (sniffImage(bytes)) return readImage(name, bytes);
  // Readers accept a PDF with some bytes before its header; providers may not.
  const header = bytes.subarray(0, 1024).indexOf('%PDF-');
  if (header === 0 || (header > 0 && /\.pdf$/i.test(name))) return readPdf(name, bytes.subarray(header));
  const file = decodeFile(bytes.subarray(0, MOST_TEXT_BYTES));
  if (!file)
    throw refuse(name, 'is no text, PDF or image (PNG, JPEG, GIF, WebP, TIFF or AVIF). Convert it first.');
  const decoded = readText(name, bytes, file.text);
  if (file.isMisread)
    throw refuse(name, 'is in an encoding that would be misread. Convert it to UTF-8 first.');
  return decoded;
}

function readText(name: string, bytes: Buffer, text: string): Decoded {
  if (bytes.length > MOST_TEXT_BYTES)
    throw refuse(name, `is larger than the limit of ${MOST_TEXT_BYTES / MIB} MiB for text. ${OTHER_WAY}`);
  if (text === '') throw refuse(name, 'is empty.');
  return { content: { form: 'text', text: text.toWellFormed() }, tokens: tokensIn(text) };
}

async function readImage(name: string, bytes: Buffer): Promise<Decoded> {
  const image = await fitImage(bytes);
  if (!image) throw refuse(name, 'begins like an image, but is damaged or has too many pixels to decode.');
  const { media_type: mediaType, data } = image.block.source;
  return { content: { form: 'image', mediaType, data, notice: image.notice }, tokens: IMAGE_TOKENS };
}

async function readPdf(name: string, bytes: Buffer): Promise<Decoded> {
  const wanted = Array.from({ length: MOST_PAGES }, (_, index) => index + 1);
  const { totalPages, pages } = await decode<PdfText>(
    { kind: 'pdf', bytes, pages: wanted },
    PDF_TIMEOUT_MS,
  ).catch((error: unknown) => {
    throw refuse(
      name,
      `cannot be read as a PDF; it may be damaged or need a password (${messageOf(error)}).`,
    );
  });
  const parts = pages.map(
    ({ number, text }) =>
      `--- Page ${number} of ${totalPages} ---\n${text.trim() || '(This page has no text. It may be a scan.)'}`,
  );
  const text = clip(parts.join('\n\n'), MOST_TEXT_BYTES).toWellFormed();
  // Providers give the model each page both as text and as a picture.
  const tokens = tokensIn(text) + totalPages * IMAGE_TOKENS;
  return { content: { form: 'pdf', data: bytes.toString('base64'), text }, pages: totalPages, tokens };
}
