import { useEffect, useRef, useState } from 'preact/hooks';
import type { LogSubject } from '../../../src/client/index.js';
import { api, messageOf } from '../../data/client.js';
import { LogBlocks, type Block } from './blocks.js';

/** What a tab holds of one log. A download has all of it. */
export const MOST_CHARS = 10_000_000;
const REDRAW_MS = 100;

export interface LogSource {
  job: string;
  subject: LogSubject;
  /** Whether it may still grow. */
  isOpen: boolean;
  /** A log that has ended can grow again, as after a retry. It is read anew whenever this changes. */
  version?: string;
}

interface Followed {
  blocks: Block[];
  state: 'reading' | 'ended' | 'failed';
  error?: string;
}

export function useLog({ job, subject, isOpen, version }: LogSource): Followed & { reload(): void } {
  const [log, setLog] = useState<Followed>({ blocks: [], state: 'reading' });
  const [attempt, setAttempt] = useState(0);
  const shownLength = useRef(0);
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    const read = new LogBlocks(MOST_CHARS);
    let timer: ReturnType<typeof setTimeout> | undefined;
    const show = (state: Followed['state'], error?: string): void => {
      clearTimeout(timer);
      timer = undefined;
      if (signal.aborted) return;
      // While it is read anew, what is on the page stays, and so does the reader's place in it.
      if (state !== 'ended' && read.length < shownLength.current)
        return setLog(({ blocks }) => ({ blocks, state, error }));
      shownLength.current = read.length;
      setLog({ blocks: [...read.blocks], state, error });
    };
    void (async () => {
      show('reading');
      for await (const entry of api().jobs.log(job, subject, { follow: isOpen, signal })) {
        read.add(entry);
        timer ??= setTimeout(() => show('reading'), REDRAW_MS);
      }
      show('ended');
    })().catch((error: unknown) => show('failed', messageOf(error)));
    return () => stop.abort();
  }, [job, subject, isOpen, version, attempt]);
  return { ...log, reload: () => setAttempt(attempt + 1) };
}
