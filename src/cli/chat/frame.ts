// The lines below the conversation: what is under way, the input line, suggestions and the status line.
import { visible } from '../terminal/output.js';
import { clipLine, widthOf, wrapText } from '../terminal/width.js';
import type { Menu } from './completion.js';
import { layOut, type Draft, type Layout } from './draft.js';
import type { Look } from './page.js';

export interface Scene {
  live: string[];
  /** One line about what is going on, and whether it wants the person. */
  activity?: { text: string; isUrgent: boolean };
  draft: Draft;
  isAnswering: boolean;
  menu?: Menu;
  chosen: number;
  /** Takes the place of the status line until the next key. */
  hint?: string;
  /** The most important first. */
  status: string[];
}

const DRAFT_ROWS = 10;
const MENU_ROWS = 6;

/** It is always lower than the window. A line that has scrolled out of it cannot be erased. */
export function frameOf(scene: Scene, look: Look, rows: number): Layout {
  const { colors, columns } = look;
  const room = Math.max(1, rows - 2);
  const share = Math.max(1, Math.floor(room / 3));
  const draft = layOut(scene.draft, columns - 2, Math.min(DRAFT_ROWS, share));
  const mark = scene.isAnswering ? colors.yellow('? ') : colors.cyan('> ');
  const input = draft.lines.map((line, at) => (at === 0 ? mark : '  ') + line);
  const below = linesBelow(scene, look, Math.min(MENU_ROWS, share)).slice(0, room - input.length);
  const { text = '', isUrgent = false } = scene.activity ?? {};
  const activity = text ? wrapText(text, columns).map(isUrgent ? colors.yellow : colors.dim) : [];
  const all = [...scene.live, '', ...activity];
  const above = all.slice(Math.max(0, all.length - (room - input.length - below.length)));
  return {
    lines: [...above, ...input, ...below],
    cursor: { x: draft.cursor.x + 2, y: draft.cursor.y + above.length },
  };
}

function linesBelow({ menu, chosen, hint, status }: Scene, look: Look, rows: number): string[] {
  const { colors, columns } = look;
  if (hint) return wrapText(visible(hint), columns).slice(0, rows).map(colors.yellow);
  return menu
    ? menuLines(menu, chosen, look, rows)
    : [colors.dim(clipLine(visible(status.join(' · ')), columns))];
}

function menuLines({ suggestions }: Menu, chosen: number, { colors, columns }: Look, rows: number): string[] {
  const top = Math.max(0, chosen + 1 - rows);
  const shown = suggestions.slice(top, top + rows).map(({ label, description = '' }) => ({
    label: keepEnd(visible(label), columns - 2),
    description: visible(description),
  }));
  const widest = Math.max(...shown.map(({ label }) => widthOf(label)));
  return shown.map(({ label, description }, at) => {
    const text = description ? `${label}${' '.repeat(widest - widthOf(label))}  ${description}` : label;
    const line = clipLine(text, columns - 2);
    return top + at === chosen ? colors.cyan(`› ${line}`) : colors.dim(`  ${line}`);
  });
}

/** The end of a path is its file's name. */
function keepEnd(text: string, columns: number): string {
  const reverse = (it: string): string => Array.from(it).reverse().join('');
  return reverse(clipLine(reverse(text), columns));
}
