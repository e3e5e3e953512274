// What a finished line is: a command, an answer to a request, or a message for the model.
import { InputError } from '../../errors/input-error.js';
import { nearNames } from '../../text/near-names.js';
import { readChoice } from '../terminal/choices.js';
import { COMMANDS, type Command } from './commands.js';
import type { Line } from './composer.js';
import type { Project } from './project.js';
import type { Prompt } from './requests.js';

export type Meaning =
  | { kind: 'command'; command: Command; argument: string }
  | { kind: 'answer'; prompt: Prompt }
  | { kind: 'message'; isSkill: boolean }
  /** It was begun for a request that has since been settled. */
  | { kind: 'late' }
  /** It reads as an answer, but was begun before the request was asked. */
  | { kind: 'early' };

/** @throws {InputError} for a command that does not exist. */
export function meaningOf(
  { text, begunFor }: Line,
  prompt: Prompt | undefined,
  project: Project | undefined,
): Meaning {
  const [, name, argument = ''] = /^\/([^\s/]+)(?:\s(.*))?$/s.exec(text) ?? [];
  const command = COMMANDS.find((one) => one.name === (name === 'quit' ? 'exit' : name?.toLowerCase()));
  if (command) return { kind: 'command', command, argument: argument.trim() };
  if (begunFor) return begunFor === prompt ? { kind: 'answer', prompt } : { kind: 'late' };
  if (prompt && (prompt.approval.questions ? /^[\d\s,]+$/.test(text) : readChoice(prompt.approval, text)))
    return { kind: 'early' };
  if (name !== undefined && project) requireSkill(name, project);
  return { kind: 'message', isSkill: name !== undefined };
}

function requireSkill(typed: string, { skills }: Project): void {
  if (skills.some(({ name }) => name.toLowerCase() === typed.normalize().toLowerCase())) return;
  const [near] = nearNames(
    typed,
    [...COMMANDS, ...skills].map(({ name }) => name),
  );
  throw new InputError(
    `There is no command or skill /${typed}.${near ? ` Did you mean /${near}?` : ''} To send it as text, put a space before it.`,
  );
}
