import { open } from 'node:fs/promises';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { NO_MASK, type Mask } from './mask.js';
import { type Loss, readState, type SpoolState, type Stream } from './state.js';

export interface OutputSlice {
  text: string;
  nextOffset: number;
  /** The size of what was kept, without an end that may yet turn out to be a secret. */
  totalBytes: number;
  /** True if the command printed more than was kept. `loss` says why. */
  dropped: boolean;
  loss?: Loss;
  /** Present if a secret in it was masked. */
  masked?: true;
}

/** `stdout` holds both streams, unless the command has `separateStderr`. */
export function outputPath(spool: string, stream: Stream = 'stdout'): string {
  return join(spool, stream);
}

export function reportPath(spool: string): string {
  return join(spool, 'report');
}

interface Range {
  stream?: Stream;
  offset?: number;
  maxBytes: number;
  mask?: Mask;
}

/**
 * Reads output, also while the command runs. It never splits a UTF-8 character, so `maxBytes` should be at
 * least 4; an `offset` inside a character moves on to the next.
 */
export async function readOutput(spool: string, options: Range): Promise<OutputSlice> {
  const { stream = 'stdout', offset = 0 } = options;
  // The state comes first: if it has an end, the file is complete.
  const state = readState(spool);
  const { bytes, size, masked } = await readMasked(spool, state, options);
  const { end } = state;
  const loss = state.losses[stream];
  const isLast = end !== undefined && loss === undefined && offset + bytes.length >= size;
  const length = isLast ? bytes.length : wholeLength(bytes);
  let start = 0;
  while (offset > 0 && start < Math.min(3, length) && isContinuation(bytes[start])) start++;
  return {
    text: bytes.toString('utf8', start, length),
    nextOffset: offset + length,
    totalBytes: size,
    dropped: loss !== undefined,
    ...(loss && { loss }),
    ...(masked && { masked }),
  };
}

/** Reads a little beyond both ends of the range, so that a secret that lies across one is found too. */
export async function readMasked(
  spool: string,
  { end, losses }: SpoolState,
  { stream = 'stdout', offset = 0, maxBytes, mask = NO_MASK }: Range,
): Promise<{ bytes: Buffer; size: number; masked: boolean }> {
  const from = Math.max(0, offset - mask.reach);
  const raw = await readRange(outputPath(spool, stream), from, offset - from + maxBytes + mask.reach);
  const covered = mask.bytes(raw.bytes);
  const isComplete = end?.kind === 'exited' && losses[stream] === undefined;
  const doubtful = isComplete || from + covered.length < raw.size ? 0 : mask.unfinishedLength(covered);
  // A running command may yet print the rest of a secret. One that was cut off never will.
  if (end) covered.fill('*', covered.length - doubtful);
  const size = end ? raw.size : raw.size - doubtful;
  const [first, last] = [offset - from, Math.min(size, offset + maxBytes) - from];
  const bytes = covered.subarray(first, last);
  return { bytes, size, masked: !bytes.equals(raw.bytes.subarray(first, last)) };
}

/** A model that took the asterisks for the text could write them into a file. */
export function describeMasking({ masked }: OutputSlice): string[] {
  return masked
    ? ['[The values of secret variables are shown as asterisks. The command saw the real ones.]']
    : [];
}

export function describeLoss({ loss, totalBytes }: OutputSlice): string[] {
  if (loss === undefined) return [];
  const why =
    loss === 'capped'
      ? 'that is the limit for one command'
      : 'it could not be written, so the disk may be full';
  return [`Output after the first ${totalBytes} bytes was dropped: ${why}.`];
}

/** The start of what the command wrote to `REPORT_FD`. */
export async function readReport(spool: string): Promise<string> {
  return (await readRange(reportPath(spool), 0, 16 * 1024)).bytes.toString();
}

/** Most output is a few lines, which are read at once for less than a trip to the thread pool costs. */
export const MAX_BLOCKING_BYTES: number = 128 * 1024;

async function readRange(
  path: string,
  offset: number,
  max: number,
): Promise<{ bytes: Buffer; size: number }> {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(max, size - offset)));
  if (bytes.length === 0) return { bytes, size };
  if (bytes.length > MAX_BLOCKING_BYTES) {
    const file = await open(path);
    const { bytesRead } = await file.read(bytes, 0, bytes.length, offset).finally(() => file.close());
    return { bytes: bytes.subarray(0, bytesRead), size };
  }
  const file = openSync(path, 'r');
  try {
    return { bytes: bytes.subarray(0, readSync(file, bytes, 0, bytes.length, offset)), size };
  } finally {
    closeSync(file);
  }
}

/** The length without a last character whose end is missing. */
export function wholeLength(bytes: Buffer): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] ?? 0;
    if (isContinuation(byte)) continue;
    const needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
    return needed > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

function isContinuation(byte = 0): boolean {
  return (byte & 0xc0) === 0x80;
}
