#!/usr/bin/env node
import { CommanderError } from 'commander';
import { HoldfastError } from '../client/error.js';
import { locateHome } from '../config/home.js';
import { InputError } from '../errors/input-error.js';
import { messageOf } from '../errors/message-of.js';
import { canChat } from './commands/chat.js';
import { createProgram } from './program.js';
import { printJson, tell } from './terminal/output.js';

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? process.exitCode : 1),
);

try {
  const args = process.argv.slice(2);
  await createProgram().parseAsync(args.length === 0 && canChat() ? ['chat'] : args, { from: 'user' });
} catch (error) {
  process.exitCode = report(await explain(error));
}

/** Puts into words the system's errors that any command can meet. */
async function explain(error: unknown): Promise<unknown> {
  const { syscall, code, path } = (error ?? {}) as Partial<NodeJS.ErrnoException>;
  if (syscall === 'uv_cwd')
    return new InputError('The current directory no longer exists. Change to one that does.');
  const { root } = locateHome();
  if ((code === 'EROFS' || code === 'EACCES') && path?.startsWith(root))
    return new InputError(
      `${root} is closed to this process (${code}). The guard closes it to an agent's commands.`,
    );
  const { asDiskFull, isDiskFull } = await import('../store/storage-faults.js');
  return (isDiskFull(root) && asDiskFull(error, root)) || error;
}

function report(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const message = messageOf(error);
  const refused = error instanceof HoldfastError && error.status !== undefined && error.status < 500;
  const isUsers = refused || error instanceof InputError || error instanceof CommanderError;
  const code = error instanceof HoldfastError ? error.code : isUsers ? 'invalid_request' : 'internal';
  if (!(error instanceof CommanderError)) tell(`holdfast: ${message}`);
  if (process.argv.includes('--json')) printJson({ error: { code, message } });
  return isUsers ? 2 : 1;
}
