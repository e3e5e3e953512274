// The change feed's channel on one machine: a file to which senders append lines, and which receivers watch.
import { closeSync, fstatSync, ftruncateSync, openSync, readSync, watch, writeSync } from 'node:fs';
import type { Channel, Receiver } from './change-feed.js';

const MOST_BYTES = 1024 * 1024;
const CHECK_SIZE_EVERY_BYTES = 16 * 1024;
const WITHOUT_WATCH_EVERY_MS = 100;

export function fileChannel(file: string): Channel {
  const descriptor = openSync(file, 'a+', 0o600);
  let unchecked = Infinity;
  let stopWatching: (() => void) | undefined;
  return {
    send(sender, words) {
      try {
        if (unchecked > CHECK_SIZE_EVERY_BYTES) {
          unchecked = 0;
          // One byte stays, by which `wasEmptied` knows that the store has been used.
          if (fstatSync(descriptor).size > MOST_BYTES) ftruncateSync(descriptor, 1);
        }
        unchecked += writeSync(descriptor, `\n${[sender, ...words].join(' ')}\n`);
      } catch {
        // The disk is full, say. The write is committed, and the receivers' fallback finds it.
      }
    },
    receive(receiver) {
      stopWatching = watchFile(file, lineReader(descriptor, receiver));
    },
    close() {
      stopWatching?.();
      closeSync(descriptor);
    },
  };
}

/** Each call of the answer passes on the whole lines that have been added since the last. */
function lineReader(descriptor: number, receiver: Receiver): () => void {
  let offset = fstatSync(descriptor).size;
  return () => {
    const { size } = fstatSync(descriptor);
    if (size < offset) {
      offset = size;
      return receiver.onGap();
    }
    if (size === offset) return;
    const bytes = Buffer.allocUnsafe(size - offset);
    const added = bytes.toString('latin1', 0, readSync(descriptor, bytes, 0, bytes.length, offset));
    const whole = added.slice(0, added.lastIndexOf('\n') + 1);
    offset += whole.length;
    for (const line of whole.split('\n')) {
      const [sender, ...words] = line.split(' ');
      if (sender) receiver.onMessage(sender, words);
    }
  };
}

function watchFile(file: string, read: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  const onChange = (): void => {
    try {
      read();
    } catch {
      // A failing disk must not end the process from here. The fallback's query reports it.
    }
  };
  const poll = (): void => void (timer ??= setInterval(onChange, WITHOUT_WATCH_EVERY_MS).unref());
  try {
    const watcher = watch(file, { persistent: false }, onChange).on('error', poll);
    return () => {
      watcher.close();
      clearInterval(timer);
    };
  } catch {
    poll(); // The system has no watches left.
    return () => clearInterval(timer);
  }
}
