import { HoldfastError } from '../client/index.js';
import { pause } from '../client/platform.js';

const RECONNECT_MS = 250;

/** If an outage reached the model as a failed call, it would make the call again under a new id. */
export async function throughOutage<T>(
  tell: (notice: string) => void,
  work: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof HoldfastError && error.code === 'unreachable')) throw error;
      if (tries === 0) tell(`${error.message}. Waiting for it.`);
      await pause(RECONNECT_MS, signal);
    }
  }
}
