// V8's compiled form of a bundle, kept so that the next start need not compile it again. To run it is to trust it, so
// it lies beside the bundle: whoever can write the one can write the other. Where the kernel holds the installation, it
// holds both. A seal does not notice a change to a cache: see docs/security.md.
import { createHash } from 'node:crypto';
import { closeSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { Script } from 'node:vm';

/** V8 saves the functions that have run so far, so a program that stays is given time to do some work. */
const SAVE_AFTER_MS = 10_000;
const CHECKSUM_BYTES = 20;

/** Compiles a file. Programs that run different parts of it each name their own cache. */
export function compileCached(file: string, cacheName: string): Script {
  const source = readFileSync(file);
  const cache = `${file}.${cacheName}.${process.version}-${process.arch}.cache`;
  const cachedData = readCache(cache, source);
  const script = new Script(source.toString(), { filename: file, cachedData });
  if (cachedData && !script.cachedDataRejected) return script;

  const saveAtExit = (exitCode: number): void => {
    if (exitCode === 0) saveCache(cache, source, script);
  };
  process.once('exit', saveAtExit);
  setTimeout(() => {
    process.off('exit', saveAtExit);
    saveCache(cache, source, script);
  }, SAVE_AFTER_MS).unref();
  return script;
}

/** V8 itself compares only the source's length, and would crash on damaged data. */
function checksum(source: Buffer, data: Buffer): Buffer {
  return createHash('sha1').update(source).update(data).digest();
}

function readCache(cache: string, source: Buffer): Buffer | undefined {
  try {
    const content = readFileSync(cache);
    const data = content.subarray(CHECKSUM_BYTES);
    return checksum(source, data).equals(content.subarray(0, CHECKSUM_BYTES)) ? data : undefined;
  } catch {
    return undefined;
  }
}

function saveCache(cache: string, source: Buffer, script: Script): void {
  const draft = `${cache}.${process.pid}.draft`;
  let descriptor: number;
  try {
    descriptor = openSync(draft, 'wx', 0o644);
  } catch {
    // The installation is read-only, or another user's. It then runs without a cache.
    return;
  }
  try {
    const data = script.createCachedData();
    writeFileSync(descriptor, Buffer.concat([checksum(source, data), data]));
    renameSync(draft, cache);
  } catch {
    // The disk is full, or an upgrade has taken the folder away.
    rmSync(draft, { force: true });
  } finally {
    closeSync(descriptor);
  }
}
