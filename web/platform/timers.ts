import { pause } from '../../src/client/platform.js';

export function setTimeout(
  ms: number,
  _value?: undefined,
  { signal }: { signal?: AbortSignal } = {},
): Promise<void> {
  return pause(ms, signal);
}
