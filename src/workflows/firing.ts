import type { WorkflowInput } from './protocol.js';
import { repeatUntilEnd } from './repeat.js';

/** One firing of a schedule. It lasts while the session is busy, and Temporal skips the firings that overlap it. */
export function firing(input: WorkflowInput): Promise<void> {
  return repeatUntilEnd('fireSchedule', input);
}
