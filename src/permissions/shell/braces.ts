import { parse, type Word } from 'unbash';

const MAX_WORDS = 128;

/** Expands `a{b,c}` as the shell does, on the text. Undefined if that is too large or too odd to follow. */
export function expandBraces(word: Word): Word[] | undefined {
  const done: Word[] = [];
  const pending = [word];
  for (let steps = 0; pending.length > 0; steps++) {
    const next = pending.shift()!;
    const parts = next.parts ?? [];
    const at = parts.findIndex((part) => part.type === 'BraceExpansion');
    if (at < 0) {
      done.push(next);
      continue;
    }
    // An earlier brace may pair with this one's in ways that the parser does not see.
    const isClear = !parts.slice(0, at).some((part) => part.type === 'Literal' && part.text.includes('{'));
    const choices = isClear ? listChoices(parts[at]!.text.slice(1, -1)) : undefined;
    if (!choices || steps + pending.length + choices.length > MAX_WORDS) return undefined;
    const texts = parts.map((part) => part.text);
    const words = choices.map((choice) => texts.with(at, choice).join('')).filter(Boolean);
    const parsed = words.map(parseWord).filter((one) => one !== undefined);
    if (parsed.length < words.length) return undefined;
    pending.unshift(...parsed);
  }
  return done;
}

function listChoices(body: string): string[] | undefined {
  const range = /^([1-9]\d{0,5}|0)\.\.([1-9]\d{0,5}|0)$/.exec(body);
  if (range) {
    const [from, to] = [Number(range[1]), Number(range[2])];
    const length = Math.min(Math.abs(to - from), MAX_WORDS) + 1;
    return Array.from({ length }, (_, step) => String(from + Math.sign(to - from) * step));
  }
  if (!/^[\w.,/@:+=~*?{}-]*$/.test(body) || /\{[^,]*\}/.test(body)) return undefined;
  const choices = [''];
  let depth = 0;
  for (const char of body) {
    depth += Number(char === '{') - Number(char === '}');
    if (char === ',' && depth === 0) choices.push('');
    else choices[choices.length - 1] += char;
  }
  return choices.length > 1 ? choices : undefined;
}

function parseWord(text: string): Word | undefined {
  const script = parse(`: ${text}`);
  const command = script.commands[0]?.command;
  const word = command?.type === 'Command' ? command.args[0] : undefined;
  return !script.errors?.length && word?.type === 'Word' && word.text === text ? word : undefined;
}
