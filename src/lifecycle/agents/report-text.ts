// The words of a sub-agent's report.
import { textOf } from '../../models/messages.js';
import { fromJson } from '../../store/json.js';
import type { StepRows } from '../../store/scope-rows.js';
import type { Db } from '../../store/store.js';
import { readTranscript } from '../../store/transcript.js';
import type { Turn } from '../../store/turns.js';
import { outputOf } from '../output.js';

/** Past this many, the first and the latest are kept. */
const MOST_MESSAGES = 10;
const ADDITION = '\n\n[A hook or a message sent the agent back to work. It then said:]\n';
const NO_REPORT = 'No report: the agent ended without a final message.';

/** Adds the message with which the agent has just finished, if it has any words. */
export async function withFinalMessage(
  db: Db,
  { turn, transcriptLength }: Pick<StepRows, 'turn' | 'transcriptLength'>,
  earlier: string[] = [],
): Promise<string[]> {
  const [last] = await readTranscript(db, turn.sessionId, transcriptLength - 1);
  const words = last?.role === 'assistant' ? textOf(last.content) : '';
  if (!words.trim() || words === earlier.at(-1)) return earlier;
  return [...(earlier.length < MOST_MESSAGES ? earlier : earlier.toSpliced(1, 1)), words];
}

export function reportText(turn: Turn): string {
  const output = outputOf(turn);
  if (output !== undefined) return JSON.stringify(output);
  const { text = '', reports } = fromJson(turn.state);
  // It was cut short before it had finished once, and the turn's ending says why.
  if (reports === undefined) return text;
  if (reports.length > 0) return reports.join(ADDITION);
  return text.trim() ? `${NO_REPORT} Its last words, from before it had finished:\n${text}` : NO_REPORT;
}
