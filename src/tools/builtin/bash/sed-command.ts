import { simpleArgv } from '../../../permissions/shell/analyze.js';

export interface SedCommand {
  /** The options and scripts, without `-i` and the file. */
  args: string[];
  file: string;
}

const ADDRESS = String.raw`(?:\d+|\$|/(?:\\.|[^\\/\n])*/I?)`;
const SUBSTITUTION = String.raw`s([/|#,:@!%~_])(?:(?:\\.|(?!\1)[^\\\n])*\1){2}[gIi\d]*`;
const STEP = new RegExp(
  String.raw`\s*(?:${ADDRESS}(?:,${ADDRESS})?\s*!?\s*)?(?:d|${SUBSTITUTION})[ \t]*(?:[;\n]\s*|$)`,
  'gy',
);
const MAX_COMMAND_CHARS = 10_000;

/** Recognises `sed -i SCRIPT FILE` where the script only substitutes and deletes. Anything else is undefined. */
export function parseSedCommand(command: string): SedCommand | undefined {
  if (command.length > MAX_COMMAND_CHARS) return undefined;
  const [program, ...words] = simpleArgv(command) ?? [];
  if (program !== 'sed') return undefined;
  const scripts: string[] = [];
  const operands: string[] = [];
  let inPlace = false;
  let extended = false;
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === '-e') scripts.push(words.shift() ?? '');
    else if (!word.startsWith('-')) operands.push(word);
    // Letters after the `i` would be the suffix of a backup.
    else if (/^(-[Er]?i|-[Er]|--in-place|--regexp-extended)$/.test(word)) {
      inPlace ||= /i$|^--in/.test(word);
      extended ||= /^-[Er]|^--re/.test(word);
    } else return undefined;
  }
  if (scripts.length === 0) scripts.push(operands.shift() ?? '');
  const [file] = operands;
  if (!inPlace || !file || operands.length > 1 || !scripts.every(isPlainScript)) return undefined;
  return { args: [...(extended ? ['-E'] : []), ...scripts.flatMap((script) => ['-e', script])], file };
}

function isPlainScript(script: string): boolean {
  return script !== '' && script.replace(STEP, '') === '';
}
