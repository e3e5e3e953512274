import { useCell } from './cell.js';
import { tabCell } from './tab-memory.js';

/**
 * Like `useState`, for what a person has typed and not yet sent: it is still there after another page or a reload.
 * `key` names what it is for, such as `message ${session}`. The value is plain JSON. Set it to `blank` once it is sent.
 */
export function useDraft<T>(key: string, blank: T): [T, (next: T | ((now: T) => T)) => void] {
  const cell = tabCell<T>(`draft.${key}`);
  function set(next: T | ((now: T) => T)): void {
    const value = typeof next === 'function' ? (next as (now: T) => T)(cell.value ?? blank) : next;
    cell.set(JSON.stringify(value) === JSON.stringify(blank) ? undefined : value);
  }
  return [useCell(cell) ?? blank, set];
}

/** For a draft that another page is going to show. */
export function setDraft(key: string, value: unknown): void {
  tabCell(`draft.${key}`).set(value);
}
