import type { Conduct } from '../analysis.js';
import { has, isSystemProgram, programName, type Arg } from '../words.js';
import { describeBuiltin } from './builtins.js';
import { describeFind } from './find.js';
import { describeGit } from './git.js';
import { describeReader } from './readers.js';
import { describeSed } from './sed.js';
import { describeWriter } from './writers.js';

/** Programs to which a file named like an option, such as `-delete`, must never come through a glob. */
const GLOB_SHY = /^(?:find|sort|sed|git)$/;

export function describeProgram(program: Arg, args: readonly Arg[]): Conduct {
  const name = programName(program);
  const conduct = lookUp(name, args) ?? { effect: 'other', paths: [] };
  // A word that is not known may be any option.
  const hasWildArgument = args.some(
    (arg) => has(arg, 'unknown') || (GLOB_SHY.test(name) && has(arg, 'glob')),
  );
  const isAsDescribed = isSystemProgram(program) && (conduct.effect === 'none' || !hasWildArgument);
  return isAsDescribed ? conduct : { ...conduct, effect: 'other' };
}

function lookUp(name: string, args: readonly Arg[]): Conduct | undefined {
  const builtin = describeBuiltin(name, args);
  if (builtin) return builtin;
  if (name === 'git') return describeGit(args);
  if (name === 'sed') return describeSed(args);
  if (name === 'find') return describeFind(args);
  return describeReader(name, args) ?? describeWriter(name, args);
}
