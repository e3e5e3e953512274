// Draws with Ink, which keeps the frame below the finished lines and restores the terminal on any exit.
import { EventEmitter } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import type { Instance } from 'ink';
import type { ReactElement } from 'react';
import { widthOf } from '../terminal/width.js';
import type { Layout } from './draft.js';

export interface Display {
  draw(finished: string[], frame: Layout): void;
  /** Erases the frame from a window whose size has changed. The next one is drawn afresh. */
  resized(): void;
  close(): void;
}

/** Ink draws no frames where CI is set, and React is slow unless told otherwise. Both look once, as they load. */
const WHILE_LOADING = { CI: 'false', CONTINUOUS_INTEGRATION: 'false', DEV: 'false', NODE_ENV: 'production' };

/** The rest of the screen is erased from the second column: from the very corner, tmux would copy it to the scrollback. */
const ERASE_FROM_HERE = '\r\u001b[K\u001b[C\u001b[J\r';

async function loadInk(): Promise<[typeof import('ink'), typeof import('react')]> {
  // The shell's own values go back, since commands inherit them.
  const shell = { ...process.env };
  Object.assign(process.env, WHILE_LOADING);
  try {
    return await Promise.all([import('ink'), import('react')]);
  } finally {
    for (const name of Object.keys(WHILE_LOADING)) delete process.env[name];
    Object.assign(process.env, shell);
  }
}

export async function openDisplay(stdout: NodeJS.WriteStream): Promise<Display> {
  const [{ Box, Static, Text, render, useCursor }, { createElement: h }] = await loadInk();
  let printed: string[] = [];
  let last: Layout | undefined;
  let ink: Instance | undefined;
  let isMuted = false;
  const output = outputForInk(stdout, () => isMuted);

  function View({ items, frame }: { items: string[]; frame: Layout }): ReactElement {
    useCursor().setCursorPosition(frame.lines.length > 0 ? frame.cursor : undefined);
    return h(
      Box,
      { flexDirection: 'column' },
      h(Static<string>, {
        items,
        style: { width: '100%' },
        children: (text, key) => h(Text, { key }, text || ' '),
      }),
      ...frame.lines.map((line) => h(Text, { wrap: 'truncate' }, line || ' ')),
    );
  }

  return {
    draw(finished, frame) {
      if (finished.length > 0) printed = [...printed, finished.join('\n')];
      last = frame;
      const view = h(View, { items: printed, frame });
      if (ink) ink.rerender(view);
      // The caller paces the frames. A frame that Ink held back could be drawn after the lines that replace it.
      else ink = render(view, { stdout: output, exitOnCtrlC: false, maxFps: 1000 });
      // Ink hides the cursor if a frame has no place for it, and whatever has the terminal next needs it.
      if (frame.lines.length === 0) stdout.write('\u001b[?25h');
    },
    resized() {
      const up = last ? rowsAboveCursor(last, stdout.columns) : 0;
      stdout.write(`${up > 0 ? `\u001b[${up}A` : ''}${ERASE_FROM_HERE}`);
      isMuted = true;
      ink?.unmount();
      isMuted = false;
      ink = last = undefined;
      printed = [];
    },
    close: () => ink?.unmount(),
  };
}

/**
 * The terminal, without its height or its resizes. When a window shrinks, Ink miscounts the lines to erase, and may
 * clear the scrollback with all that was there before the chat.
 */
function outputForInk(stdout: NodeJS.WriteStream, isMuted: () => boolean): NodeJS.WriteStream {
  const output = Object.assign(new EventEmitter(), {
    isTTY: true,
    rows: Infinity,
    write: (text: string) => isMuted() || stdout.write(text),
  });
  return Object.defineProperty(output, 'columns', {
    get: () => stdout.columns,
  }) as unknown as NodeJS.WriteStream;
}

/** A terminal that gets narrower wraps the frame's lines. */
function rowsAboveCursor({ lines, cursor }: Layout, columns: number): number {
  const rowsOf = (line: string): number =>
    Math.max(1, Math.ceil(widthOf(stripVTControlCharacters(line)) / columns));
  return lines.slice(0, cursor.y).reduce((sum, line) => sum + rowsOf(line), Math.floor(cursor.x / columns));
}
