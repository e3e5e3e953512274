// From what a person types to the answers that an agent reads.
import type { ApprovalView } from '../../client/index.js';
import { InputError } from '../../errors/input-error.js';
import type { Question } from '../../tools/builtin/inquiry.js';

/** `given` has one entry for each question, in order. */
export function readAnswers(
  { id, questions }: Pick<ApprovalView, 'id' | 'questions'>,
  given: string[],
): Record<string, string> {
  if (!questions) throw new InputError(`${id} asks no question; approve or deny it.`);
  if (given.length !== questions.length) {
    throw new InputError(
      `${id} needs ${questions.length === 1 ? 'one answer' : `${questions.length} answers, in order`}; got ${given.length}. Quote an answer of several words.`,
    );
  }
  return Object.fromEntries(
    questions.map((asked, at) => [asked.question, readAnswer(asked, given[at]!.trim())]),
  );
}

export function readAnswer(asked: Question, text: string): string {
  if (text === '') throw new InputError(`The answer to ${JSON.stringify(asked.question)} is empty.`);
  const whole = findLabel(asked, text);
  if (whole !== undefined) return whole;
  const labels = text.split(',').map((part) => findLabel(asked, part.trim()));
  if (labels.includes(undefined)) return text;
  if (!asked.multiSelect) throw new InputError(`${JSON.stringify(asked.question)} takes one choice.`);
  return [...new Set(labels)].join(', ');
}

/** A label comes before a position, since labels may be numbers themselves. */
function findLabel({ options }: Question, text: string): string | undefined {
  const option =
    options.find(({ label }) => label === text) ??
    options.find(({ label }) => label.toLowerCase() === text.toLowerCase()) ??
    (/^[1-9]\d?$/.test(text) ? options[Number(text) - 1] : undefined);
  return option?.label;
}
