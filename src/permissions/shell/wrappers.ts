// Programs that run the rest of their arguments as a command and add nothing that needs permission.
import { hasOnly, splitArguments, valuesOf } from './options.js';
import { isHarmlessExport } from './variables.js';
import { isLiteral, isSystemProgram, programName, unknown, type Arg } from './words.js';

export interface Unwrapped {
  wrapper: readonly Arg[];
  command: readonly Arg[];
  isHarmless: boolean;
  /** The command runs in this very shell, so that a `cd` has effect. */
  inShell: boolean;
}

const WRAPPERS = new Map<string, { flags?: string; valued?: string; operands?: number }>([
  [
    'timeout',
    { flags: '-v --foreground --preserve-status', valued: '-k -s --kill-after --signal', operands: 1 },
  ],
  ['time', { flags: '-p -v' }],
  ['nice', { flags: '-0 -1 -2 -3 -4 -5 -6 -7 -8 -9', valued: '-n --adjustment' }],
  ['nohup', {}],
  ['stdbuf', { valued: '-i -o -e --input --output --error' }],
  ['command', { flags: '-p' }],
  ['builtin', {}],
  ['noglob', {}],
  ['exec', {}],
  ['env', {}],
  [
    'xargs',
    { flags: '-0 -r -t -x --null --no-run-if-empty', valued: '-n -P -L -I -d -s --max-args --max-procs' },
  ],
]);

/** Undefined if it is no wrapper, or is given an option that is not understood. */
export function unwrap(words: readonly Arg[]): Unwrapped | undefined {
  const name = programName(words[0]);
  const spec = WRAPPERS.get(name);
  if (!spec || !isSystemProgram(words[0]!)) return undefined;
  const { options, operands } = splitArguments(words.slice(1), spec.valued, true);
  const skipped =
    name === 'env' ? operands.findIndex((arg) => !arg.text.includes('=')) : (spec.operands ?? 0);
  if (skipped < 0 || skipped >= operands.length || /^-|^\w+=/.test(operands[skipped]!.text)) return undefined;
  const command = operands.slice(skipped);
  const wrapper = words.slice(0, -command.length);
  if (!hasOnly(options, `${spec.flags ?? ''} ${spec.valued ?? ''}`) || !wrapper.every(isLiteral))
    return undefined;
  if (name === 'xargs') {
    const fed = feed(command, valuesOf(options, '-I')[0]?.text);
    return { wrapper, command: fed, isHarmless: options.length === 0, inShell: false };
  }
  const isHarmless = name !== 'env' || operands.slice(0, skipped).every((arg) => isHarmlessExport(arg.text));
  return { wrapper, command, isHarmless, inShell: /^(?:command|builtin)$/.test(words[0]!.text) };
}

/** Adds the words that xargs takes from its input. */
function feed(command: readonly Arg[], placeholder: string | undefined): Arg[] {
  if (placeholder === undefined) return [...command, unknown('…')];
  return command.map((arg) => {
    if (!arg.text.includes(placeholder)) return arg;
    return { ...arg, pieces: [...arg.pieces, ...unknown('').pieces] };
  });
}
