// Keys and pastes. Node's reader is used and not Ink's, which knows no pastes and takes Delete for Backspace.
import { emitKeypressEvents, type Interface, type Key } from 'node:readline';

export type Input =
  | { type: 'text'; text: string }
  | { type: 'paste'; text: string }
  /** Such as `return`, `ctrl+a`, `meta+b` and `shift+tab`. */
  | { type: 'key'; name: string };

/** The longest message. Of a paste, no more is kept than it takes to know that it is longer. */
export const MOST_CHARS = 1_000_000;
/** How long an Esc waits to see whether it begins the code of another key. */
const ESCAPE_MS = 50;
const PASTE_MARKS = { on: '\u001b[?2004h', off: '\u001b[?2004l' };

/** Puts the terminal in raw mode, until the function that it returns is called. */
export function listenToKeyboard(
  stdin: NodeJS.ReadStream,
  stdout: NodeJS.WriteStream,
  take: (input: Input) => void,
): () => void {
  let pasted: string | undefined;
  const onKey = (_text: string | undefined, key: Key): void => {
    if (key.name === 'paste-start') pasted ??= '';
    else if (pasted === undefined) take(inputOf(key));
    else if (key.name === 'paste-end') {
      const text = pasted.replace(/\r\n?/g, '\n');
      pasted = undefined;
      take({ type: 'paste', text });
    } else if (pasted.length <= 2 * MOST_CHARS) pasted += key.sequence ?? '';
  };
  emitKeypressEvents(stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  stdin.setRawMode(true).on('keypress', onKey).resume();
  stdout.write(PASTE_MARKS.on);
  return () => {
    stdout.write(PASTE_MARKS.off);
    stdin.off('keypress', onKey).setRawMode(false).pause();
  };
}

function inputOf({ sequence = '', name, ctrl, meta, shift }: Key): Input {
  if (/^\P{Cc}+$/u.test(sequence)) return { type: 'text', text: sequence };
  if (name === 'escape') return { type: 'key', name };
  return { type: 'key', name: `${ctrl ? 'ctrl+' : ''}${meta ? 'meta+' : ''}${shift ? 'shift+' : ''}${name}` };
}
