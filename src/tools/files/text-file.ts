// Changes a text file as a model sees it, and keeps everything that a model does not see.
import { ToolError } from '../tool.js';
import { decodeRaw, detectFormat, encodeRaw, isSingleByte, showRaw, singleByteEscape } from './encoding.js';
import type { TextFormat } from './encoding.js';

export interface TextFile {
  /** The text without its BOM. A position in it is also a position in `raw`. */
  text: string;
  raw: string;
  format: TextFormat;
  singleByte: boolean;
  bytes: Buffer;
}

export interface Span {
  start: number;
  end: number;
}

/** New text for a span. */
export interface Splice extends Span {
  text: string;
}

interface Line {
  /** Without the line end. */
  text: string;
  raw: string;
  ending: string;
}

/** Undefined for a binary file. */
export function decodeFile(bytes: Buffer): TextFile | undefined {
  const format = detectFormat(bytes);
  if (!format) return undefined;
  const raw = decodeRaw(bytes.subarray(format.bomBytes), format.encoding);
  const text = format.carriageReturns ? showRaw(raw).replace(/\r(?!\n)/g, '\n') : showRaw(raw);
  const singleByte = format.encoding === 'utf-8' && format.bomBytes === 0 && isSingleByte(raw);
  return { text, raw, format, singleByte, bytes };
}

/**
 * The file's bytes with each span (in order, not overlapping) replaced. With `adapt`, each LF in the
 * replacement becomes the line end that the file uses there; with `verbatim`, it stays.
 * @throws ToolError if the file's encoding cannot hold the replacement.
 */
export function replaceSpans(
  file: TextFile,
  splices: readonly Splice[],
  lineEnds: 'adapt' | 'verbatim',
): Buffer {
  const { raw, format, bytes } = file;
  const endingNear = endingFinder(file);
  const parts: string[] = [];
  let done = 0;
  for (const { start, end, text } of splices) {
    const lines = splitLines(text.toWellFormed());
    const old = splitLines(file.text.slice(start, end), raw.slice(start, end));
    const merged = mergeLines(file, old, lines, lineEnds === 'adapt' ? endingNear(end) : undefined);
    parts.push(raw.slice(done, start), merged);
    done = end;
  }
  parts.push(raw.slice(done));
  const oddByte = format.encoding === 'utf-8' ? 0 : bytes.length % 2;
  const body = encodeRaw(parts.join(''), format.encoding);
  return Buffer.concat([bytes.subarray(0, format.bomBytes), body, bytes.subarray(bytes.length - oddByte)]);
}

/** The last line has no ending, and may be empty. */
function splitLines(text: string, raw: string = text): Line[] {
  const lines: Line[] = [];
  let start = 0;
  for (const { index, 0: ending } of text.matchAll(/\r?\n|$/g)) {
    const next = index + ending.length;
    lines.push({
      text: text.slice(start, index),
      raw: raw.slice(start, index),
      ending: raw.slice(index, next),
    });
    start = next;
  }
  return lines;
}

/** For positions in rising order: how the line there ends, or the line before it if it is the last. */
function endingFinder({ text, raw }: TextFile): (position: number) => string {
  const last = text.lastIndexOf('\n');
  let at = -1;
  return (position) => {
    if (last === -1) return '\n';
    if (at < position) at = position > last ? last : text.indexOf('\n', position);
    return text[at - 1] === '\r' ? '\r\n' : raw.charAt(at);
  };
}

/** A line that is still there keeps its bytes and its ending; a new one ends like the line it displaces. */
function mergeLines(file: TextFile, old: Line[], lines: Line[], usualEnding: string | undefined): string {
  const twins = pairLines(old, lines);
  let next = 0;
  const merged = lines.map((line, index) => {
    const twin = twins[index];
    const displaced = old[twin ?? next];
    next = (twin ?? next) + 1;
    const body = displaced ? respell(file, displaced, line.text) : toRaw(file, line.text);
    return body + (line.ending === '\n' && usualEnding ? displaced?.ending || usualEnding : line.ending);
  });
  return merged.join('');
}

/** For each new line, the index of an old one with the same text: by position at the end, else in order. */
function pairLines(old: Line[], lines: Line[]): (number | undefined)[] {
  const { head, tail } = sharedEnds(
    old.map(({ text }) => text),
    lines.map(({ text }) => text),
  );
  const unpaired = new Map<string | undefined, number[]>();
  for (let index = old.length - tail - 1; index >= head; index--) {
    const same = unpaired.get(old[index]?.text) ?? [];
    same.push(index);
    unpaired.set(old[index]?.text, same);
  }
  return lines.map((line, index) => {
    if (index < head) return index;
    return index >= lines.length - tail ? index + old.length - lines.length : unpaired.get(line.text)?.pop();
  });
}

/** What a line shares at either end with the one it displaces keeps its bytes, even if they are not UTF-8. */
function respell(file: TextFile, old: Line, text: string): string {
  if (old.raw === old.text) return toRaw(file, text);
  const { head, tail } = sharedEnds(old.text, text);
  const middle = toRaw(file, text.slice(head, text.length - tail));
  return old.raw.slice(0, head) + middle + old.raw.slice(old.raw.length - tail);
}

function sharedEnds(a: ArrayLike<string>, b: ArrayLike<string>): { head: number; tail: number } {
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  while (head < shorter && a[head] === b[head]) head++;
  let tail = 0;
  while (head + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { head, tail };
}

function toRaw(file: TextFile, text: string): string {
  if (!file.singleByte) return text;
  return text.replace(/\P{ASCII}/gu, (character) => {
    const escape = singleByteEscape(character);
    if (escape !== undefined) return escape;
    throw new ToolError(
      `The file is not UTF-8. It is treated as Windows-1252 (Latin-1), which has no ${JSON.stringify(character)}, so nothing was written. Use an escape sequence, or first convert the file with iconv in Bash.`,
    );
  });
}
