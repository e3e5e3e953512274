// Splits arguments as getopt does. What it does not know to take a value, it takes for an operand: the safe side.
import { dropStart, literal, type Arg } from './words.js';

export interface Option {
  /** With its dashes. */
  name: string;
  value?: Arg;
}

export interface Arguments {
  options: Option[];
  operands: Arg[];
}

/** @param valued the options that take a value, separated by spaces */
export function splitArguments(args: readonly Arg[], valued = '', stopAtOperand = false): Arguments {
  const takesValue = (name: string): boolean => ` ${valued} `.includes(` ${name} `);
  const options: Option[] = [];
  const operands: Arg[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at]!;
    if (arg.text === '--') return { options, operands: [...operands, ...args.slice(at + 1)] };
    if (!/^-./s.test(arg.text)) {
      if (stopAtOperand) return { options, operands: args.slice(at) };
      operands.push(arg);
    } else if (arg.text.startsWith('--')) {
      const name = arg.text.split('=', 1)[0]!;
      if (name !== arg.text) options.push({ name, value: dropStart(arg, name.length + 1) });
      else options.push({ name, value: takesValue(name) ? args[++at] : undefined });
    } else {
      for (let letter = 1; letter < arg.text.length; letter++) {
        const name = `-${arg.text[letter]}`;
        if (takesValue(name)) {
          options.push({
            name,
            value: letter + 1 < arg.text.length ? dropStart(arg, letter + 1) : args[++at],
          });
          break;
        }
        options.push({ name });
      }
    }
  }
  return { options, operands };
}

/** Long options count when shortened, as GNU programs and git accept `--out` for `--output`. */
export function isAmong({ name }: Option, names = ''): boolean {
  return ` ${names} `.includes(name.startsWith('--') ? ` ${name}` : ` ${name} `);
}

export function hasOption(options: readonly Option[], names?: string): boolean {
  return options.some((option) => isAmong(option, names));
}

export function hasOnly(options: readonly Option[], names: string): boolean {
  return options.every(({ name }) => ` ${names} `.includes(` ${name} `));
}

export function valuesOf(options: readonly Option[], names?: string): Arg[] {
  return options.flatMap((option) => (option.value && isAmong(option, names) ? [option.value] : []));
}

const MAX_UNCLEAR_OPTIONS = 4;

/**
 * Every way to read the arguments, given that a long option which is not listed may take the next option as its
 * value and so shift all that follows. Undefined if there are too many.
 */
export function listReadings(args: readonly Arg[], valued: string): Arguments[] | undefined {
  const mayBeValue = (arg: Arg, at: number): boolean => {
    const before = args[at - 1]?.text ?? '';
    if (!arg.text.startsWith('-') || !/^--[^=]+$/.test(before) || ` ${valued} `.includes(` ${before} `))
      return false;
    // Only a word that itself changes how the next one is read can shift anything.
    return splitArguments([arg, literal('-x')], valued).options.at(-1)?.name !== '-x';
  };
  const unclear = args.filter(mayBeValue);
  if (unclear.length > MAX_UNCLEAR_OPTIONS) return undefined;
  return unclear
    .reduce((lists, value) => lists.flatMap((list) => [list, list.filter((arg) => arg !== value)]), [args])
    .map((list) => splitArguments(list, valued));
}
