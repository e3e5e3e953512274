// The flags that go with a prompt: the system prompt, and attached files.
import { basename } from 'node:path';
import { Option, type Command } from 'commander';
import type { AttachmentRequest, TurnRequest } from '../client/index.js';
import { InputError } from '../errors/input-error.js';
import { collect } from './flags.js';
import { readBytes, readInput } from './input.js';

export interface AttachOptions {
  attach?: string[];
}

export interface PromptOptions extends AttachOptions {
  system?: string;
  systemFile?: string;
  appendSystem?: string;
  appendSystemFile?: string;
}

export function withAttachOption(command: Command): Command {
  return command.option(
    '--attach <file>',
    'an image, a PDF or a text file, or - for stdin (repeatable)',
    collect,
  );
}

export function withPromptOptions(command: Command): Command {
  return withAttachOption(command)
    .option('--system <text>', "replace Holdfast's role in the system prompt, from this turn on")
    .addOption(new Option('--system-file <file>', 'the same, from a file').conflicts('system'))
    .option('--append-system <text>', 'add to the end of the system prompt, from this turn on')
    .addOption(new Option('--append-system-file <file>', 'the same, from a file').conflicts('appendSystem'));
}

/** Takes the names of files that are about to be read. */
export function requireOneStdin(...files: (string | undefined)[]): void {
  if (files.filter((file) => file === '-').length > 1)
    throw new InputError('Only one input can come from stdin, but - was given more than once.');
}

export async function readPromptFlags(options: PromptOptions): Promise<Partial<TurnRequest>> {
  return {
    system: options.system ?? (await readSystemFile(options.systemFile)),
    appendSystem: options.appendSystem ?? (await readSystemFile(options.appendSystemFile)),
    attachments: await readAttached(options),
  };
}

/** An empty one would quietly bring back Holdfast's own prompt. */
async function readSystemFile(file: string | undefined): Promise<string | undefined> {
  if (file === undefined) return undefined;
  const text = (await readInput(file)).trim();
  if (text === '') throw new InputError(`The system prompt in ${file === '-' ? 'stdin' : file} is empty.`);
  return text;
}

export async function readAttached({ attach }: AttachOptions): Promise<AttachmentRequest[] | undefined> {
  if (!attach) return undefined;
  const files: AttachmentRequest[] = [];
  for (const file of attach)
    files.push({
      name: file === '-' ? 'stdin' : basename(file),
      data: (await readBytes(file)).toString('base64'),
    });
  return files;
}
