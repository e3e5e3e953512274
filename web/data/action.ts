import { useRef, useState } from 'preact/hooks';
import type { HoldfastClient } from '../../src/client/index.js';
import { toast } from '../ui/toast.js';
import { api, messageOf } from './client.js';

export interface Action {
  busy: boolean;
  /** Does nothing while an earlier run is under way, so a double click acts once. */
  run(work: (client: HoldfastClient) => Promise<unknown>): void;
}

/** Something that the person asks for. A failure is shown as a toast, unless `onError` takes it. */
export function useAction(
  onError: (error: unknown) => void = (error) => toast(messageOf(error), 'danger'),
): Action {
  const [busy, setBusy] = useState(false);
  const isRunning = useRef(false);
  const mark = (value: boolean): void => setBusy((isRunning.current = value));
  return {
    busy,
    run(work) {
      if (isRunning.current) return;
      mark(true);
      void work(api())
        .catch(onError)
        .finally(() => mark(false));
    },
  };
}
