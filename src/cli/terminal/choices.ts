// What a person at a terminal can answer to a request, in `run` and in `chat` alike.
import type { HoldfastError } from '../../client/error.js';
import type { ApprovalView, DecisionRequest } from '../../client/index.js';
import type { Question } from '../../tools/builtin/inquiry.js';
import { visible } from './output.js';

type Request = Pick<ApprovalView, 'kind' | 'suggestions'>;

export function offerChoices({ kind, suggestions }: Request): string {
  if (kind === 'plan') return 'Go ahead? [y]es, [e]dit files without asking, [n]o';
  return suggestions.length > 0 ? 'Allow? [y]es, [a]lways, [n]o' : 'Allow? [y]es, [n]o';
}

export function offerOptions({ header, multiSelect, options }: Question): string {
  const how = ` (${multiSelect ? 'numbers, such as 1,2' : 'a number'}, or your own words)`;
  return `${visible(header)}${options.length > 0 ? how : ''}`;
}

/** Takes one of the offered words, or its first letter. */
export function readChoice({ kind, suggestions }: Request, typed: string): DecisionRequest | undefined {
  const answer = typed.trim().toLowerCase();
  const is = (word: string): boolean => answer === word || answer === word[0];
  if (is('yes')) return { behavior: 'allow' };
  if (is('no')) return { behavior: 'deny' };
  if (kind === 'plan') return is('edit') ? { behavior: 'allow', mode: 'acceptEdits' } : undefined;
  return is('always') && suggestions.length > 0 ? { behavior: 'allow', always: true } : undefined;
}

/** Whether a decision was refused because the request no longer waits. */
export function isSettled({ code }: HoldfastError): boolean {
  return code === 'conflict' || code === 'not_found';
}
