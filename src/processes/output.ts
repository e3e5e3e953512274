import { copyFile, link, mkdir, open } from 'node:fs/promises';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Loss, readState, type Stream } from './state.js';

export interface OutputSlice {
  text: string;
  nextOffset: number;
  /** The size of what was kept. */
  totalBytes: number;
  /** True if the command printed more than was kept. `loss` says why. */
  dropped: boolean;
  loss?: Loss;
}

/** `stdout` holds both streams, unless the command has `separateStderr`. */
export function outputPath(spool: string, stream: Stream = 'stdout'): string {
  return join(spool, stream);
}

export function reportPath(spool: string): string {
  return join(spool, 'report');
}

/**
 * Reads output, also while the command runs. It never splits a UTF-8 character, so `maxBytes` should be at
 * least 4; an `offset` inside a character moves on to the next.
 */
export async function readOutput(
  spool: string,
  options: { stream?: Stream; offset?: number; maxBytes: number },
): Promise<OutputSlice> {
  const { stream = 'stdout', offset = 0, maxBytes } = options;
  // The state comes first: if it has an end, the file is complete.
  const { end, losses } = readState(spool);
  const { bytes, size } = await readRange(outputPath(spool, stream), offset, maxBytes);
  const loss = losses[stream];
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
  };
}

/** Gives the output a second name. A link costs nothing, and leaves the spool whole for a retry. */
export async function exposeOutput(spool: string, path: string): Promise<string> {
  const source = outputPath(spool);
  await mkdir(dirname(path), { recursive: true });
  await link(source, path).catch(async (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') await copyFile(source, path);
  });
  return path;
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
const MAX_BLOCKING_BYTES = 128 * 1024;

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
function wholeLength(bytes: Buffer): number {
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
