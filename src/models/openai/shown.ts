// What both of OpenAI's APIs do with results and images.
import { textOf, type ImageBlock } from '../messages.js';
import type { PdfBlock } from '../request/attachments.js';
import type { Result } from '../request/exchange.js';
import { withoutImages } from '../request/result-images.js';

export const MAX_NAME_LENGTH = 64;

/** A result holds only text, and has no error flag. */
export function resultText(result: Result): string {
  const text = textOf(withoutImages(result));
  return result.is_error && !text.startsWith('Error: ') ? `Error: ${text}` : text;
}

/** The API goes by the name's extension. */
export function pdfFile({ name, data }: PdfBlock): { filename: string; file_data: string } {
  return { filename: `${name.replace(/\.pdf$/i, '')}.pdf`, file_data: `data:application/pdf;base64,${data}` };
}

export function imageUrl({ source }: ImageBlock): string {
  return `data:${source.media_type};base64,${source.data}`;
}
