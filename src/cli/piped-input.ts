// What is piped into `run`. Nothing tells a slow producer from a pipe that will never speak, such as that of ssh or
// of a program that spawned this one. So the start of the input is awaited only briefly, and listened for after that.
import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import { fstatSync, readFileSync } from 'node:fs';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { isatty } from 'node:tty';
import type { AttachmentRequest } from '../client/index.js';
import { countOf } from '../text/count.js';
import { readBytes } from './input.js';
import { tell } from './terminal/output.js';

const PATIENCE_SECONDS = 3;

export class PipedInput {
  #hasBegun = false;
  readonly #begun = once(process.stdin, 'readable').then(
    () => void (this.#hasBegun = true),
    () => void (this.#hasBegun = true),
  );
  readonly #whole = this.#begun.then(() => readBytes('-'));
  #isTaken = false;

  private constructor() {
    // Whoever takes the input gets its error.
    this.#whole.catch(() => undefined);
  }

  /** Undefined if stdin is not this command's to read. */
  static open(): PipedInput | undefined {
    if (isatty(0)) return undefined;
    if (!isHalfReadFile()) return new PipedInput();
    tell('Leaving stdin alone: it is a file that the caller is in the middle of reading.');
    return undefined;
  }

  /** All of the input, if it begins soon. */
  async take(): Promise<AttachmentRequest | undefined> {
    if (await isSoon(this.#begun)) return this.takeIfBegun();
    tell(
      `Nothing came on stdin in ${PATIENCE_SECONDS} s, so the turn starts without it. To wait for it, pass --attach -. If there is none, add < /dev/null.`,
    );
    return undefined;
  }

  /** Input has begun to come, and nobody has taken it. */
  get isPending(): boolean {
    return this.#hasBegun && !this.#isTaken;
  }

  async takeIfBegun(): Promise<AttachmentRequest | undefined> {
    if (!this.isPending) return undefined;
    this.#isTaken = true;
    if (!(await isSoon(this.#whole))) tell('Waiting for the input on stdin to end.');
    const bytes = await this.#whole;
    if (bytes.toString('latin1').trim() === '') return undefined;
    // A loop that reads the same pipe has just lost its lines, and its author must be able to see why.
    tell(`Attached ${countOf(bytes.length, 'byte')} from stdin.`);
    return asAttachment(bytes);
  }

  /** An open pipe would keep the process alive. */
  close(): void {
    process.stdin.destroy();
  }
}

/** A file in a doubtful encoding is refused, and can be converted. A command's output cannot be had again so easily. */
async function asAttachment(bytes: Buffer): Promise<AttachmentRequest> {
  const name = 'stdin';
  const mayBeMisread = !isUtf8(bytes) && !bytes.subarray(0, 1024).includes('%PDF-');
  if (!mayBeMisread || !(await import('../tools/files/text-file.js')).decodeFile(bytes)?.isMisread)
    return { name, data: bytes.toString('base64') };
  tell('Some of those bytes are not UTF-8. The model sees \uFFFD in their place.');
  return { name, text: bytes.toString() };
}

async function isSoon(awaited: Promise<unknown>): Promise<boolean> {
  // On a busy machine the time may be up while the input is already there, and one more turn of the loop reads it.
  const timeUp = sleep(PATIENCE_SECONDS * 1000, undefined, { ref: false }).then(() => nextTurn(false));
  return Promise.race([awaited.then(() => true), timeUp]);
}

/** As in `while read line; do holdfast run "$line"; done < list`. Only Linux shows how far a file has been read. */
function isHalfReadFile(): boolean {
  if (process.platform !== 'linux' || !fstatSync(0).isFile()) return false;
  return !/^pos:\s+0$/m.test(readFileSync('/proc/self/fdinfo/0', 'utf8'));
}
