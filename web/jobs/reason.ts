// A job's reason is written for a terminal: a sentence, perhaps some lines of a command's output, and the command for its log.
import type { OwnLog } from './log/log-dialog.js';

export interface Reason {
  headline: string;
  /** The lines after the first. */
  detail: string;
  log?: OwnLog;
}

const LOG_LINE = /\nTo see its whole log: holdfast job logs \S+ (setup|finalVerify)$/m;
const FINAL_FAILED = 'finalVerify failed';

export function readReason(reason: string): Reason {
  const log = LOG_LINE.exec(reason)?.[1] as OwnLog | undefined;
  const text = reason.replace(LOG_LINE, '');
  const at = log === 'finalVerify' ? text.indexOf(`${FINAL_FAILED}: `) : -1;
  if (at >= 0)
    return {
      headline: `${text.slice(0, at)}${FINAL_FAILED}.`,
      detail: text.slice(at + FINAL_FAILED.length + 2),
      log,
    };
  const [headline = '', ...rest] = text.split('\n');
  return { headline, detail: rest.join('\n'), log };
}
