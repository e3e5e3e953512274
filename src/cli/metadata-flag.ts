import { InvalidArgumentError, type Command } from 'commander';
import type { Metadata } from '../client/index.js';

export interface MetaOptions {
  meta?: Metadata;
}

export function withMetaOption(
  command: Command,
  description: string = 'a label of your own, to find it by',
): Command {
  return command.option('--meta <key=value>', `${description} (repeatable)`, collectPair);
}

export function withMetaFilter(command: Command): Command {
  return withMetaOption(command, 'only those with this label');
}

/** The service checks the keys and values. */
function collectPair(pair: string, earlier: Metadata = {}): Metadata {
  const at = pair.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('It must be KEY=VALUE, such as order=A-17.');
  const key = pair.slice(0, at);
  if (Object.hasOwn(earlier, key)) throw new InvalidArgumentError('Its key was given already.');
  return { ...earlier, [key]: pair.slice(at + 1) };
}
