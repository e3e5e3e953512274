import { createReadStream } from 'node:fs';
import { parseJsonValues, tooLarge } from '../config/json-text.js';
import { readTuning } from '../config/tuning.js';
import { InputError } from '../errors/input-error.js';
import { decodeText } from '../text/decode-text.js';

function isStdin(file: string | undefined): file is undefined | '-' {
  return file === undefined || file === '-';
}

function nameOf(file: string | undefined): string {
  return isStdin(file) ? 'The input' : file;
}

export async function readInput(file: string | undefined): Promise<string> {
  return decodeText(await readBytes(file));
}

/** Reads a file, or stdin, and stops as soon as it is past the limit. */
export async function readBytes(file: string | undefined): Promise<Buffer> {
  if (file === undefined && process.stdin.isTTY) throw new InputError('Name a file, or pipe the input in.');
  const tuning = readTuning();
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of (isStdin(file)
      ? process.stdin
      : createReadStream(file)) as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > tuning.maxRequestBytes)
        throw new InputError(tooLarge(nameOf(file), tuning));
      chunks.push(chunk);
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    const { code, message } = error as NodeJS.ErrnoException;
    const why = { ENOENT: 'there is no such file', EISDIR: 'it is a directory' }[code ?? ''] ?? message;
    throw new InputError(`Cannot read ${nameOf(file)}: ${why}.`);
  }
  return Buffer.concat(chunks);
}

export async function readCallsInput(file: string | undefined): Promise<unknown[]> {
  return parseJsonValues(await readInput(file), nameOf(file), readTuning());
}
