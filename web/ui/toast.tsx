import type { VNode } from 'preact';
import { Cell, useCell } from '../data/cell.js';
import type { Tone } from './badge.js';
import { Button } from './button.js';
import { Text } from './text.js';

interface Toast {
  text: string;
  tone: Tone;
  isGone?: boolean;
}

const SHOWN_MS = 4000;
/** A toast that has gone keeps its place this long, so that a second tap, or a late one, presses nothing else. */
const GONE_MS = 600;
const toasts = new Cell<Toast[]>([]);

/** Good news goes by itself, or gives way to the next. Anything else stays until it is dismissed. */
export function toast(text: string, tone: Tone = 'success'): void {
  const added = { text, tone };
  toasts.set([
    ...toasts.value.filter((it) => it.tone !== 'success' && !it.isGone && it.text !== text).slice(-3),
    added,
  ]);
  if (tone === 'success') setTimeout(() => dismiss(added), SHOWN_MS);
}

function dismiss(shown: Toast): void {
  const gone = { ...shown, isGone: true };
  toasts.set(toasts.value.map((it) => (it === shown ? gone : it)));
  setTimeout(() => toasts.set(toasts.value.filter((it) => it !== gone)), GONE_MS);
}

export function Toasts(): VNode {
  return (
    <div class="toasts" role="log" aria-label="Messages">
      {useCell(toasts).map((it) => (
        <div key={it.text} class="toast notice" data-tone={it.tone} data-gone={it.isGone}>
          <Text value={it.text} />
          <Button variant="quiet" icon="close" label="Dismiss" onClick={() => dismiss(it)} />
        </div>
      ))}
    </div>
  );
}
