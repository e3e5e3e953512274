// As the server starts, it takes a checksum of the program that the system ran, only to label its own workflows. For a
// file of that size this is most of the start. Run through the system's loader, it reads that small file instead.
import { closeSync, openSync, readSync, realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { CLI_VERSION } from './engine-version.js';

/** How a 64-bit, little-endian ELF file begins. */
const ELF = '\x7fELF\x02\x01';
const PT_INTERP = 3;

/** The words that run a `temporal` program. One that Holdfast did not install may be a shim that looks for itself. */
export function serverCommand(binary: string): string[] {
  if (basename(realpathSync(binary)) !== `temporal-${CLI_VERSION}`) return [binary];
  const file = openSync(binary, 'r');
  try {
    const loader = findLoader(file);
    return loader ? [loader, binary] : [binary];
  } finally {
    closeSync(file);
  }
}

/** The loader that the kernel would run it with. A static program, or one for macOS, names none. */
function findLoader(file: number): string | undefined {
  const read = (position: bigint, length: number): Buffer => {
    const bytes = Buffer.alloc(length);
    readSync(file, bytes, 0, length, position);
    return bytes;
  };
  const header = read(0n, 64);
  if (!header.toString('latin1').startsWith(ELF)) return undefined;
  const [table, size, count] = [header.readBigUInt64LE(32), header.readUInt16LE(54), header.readUInt16LE(56)];
  for (let index = 0; index < count; index++) {
    const segment = read(table + BigInt(index * size), 56);
    if (segment.readUInt32LE(0) === PT_INTERP)
      return read(segment.readBigUInt64LE(8), 4096).toString().split('\0')[0];
  }
  return undefined;
}
