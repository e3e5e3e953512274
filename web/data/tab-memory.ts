// What one tab keeps for one person: it outlasts a reload and an expired sign-in, but not signing out.
import { forgetTab, recall, remember } from '../platform/storage.js';
import { Cell } from './cell.js';

const cells = new Map<string, Cell<unknown>>();

/** Holds plain JSON. Undefined takes the value out of storage. */
export function tabCell<T>(key: string): Cell<T | undefined> {
  let cell = cells.get(key);
  if (!cell) {
    const stored = recall(key, 'sessionStorage');
    const made = new Cell<unknown>(stored === undefined ? undefined : JSON.parse(stored));
    // A request that ends after its sender has signed out must not write the text back.
    made.watch((value) => cells.get(key) === made && remember(key, JSON.stringify(value), 'sessionStorage'));
    cells.set(key, (cell = made));
  }
  return cell as Cell<T | undefined>;
}

/** Forgets everything if it was another person's, or if someone signed out while this tab slept. */
export function claimTab(person: string): void {
  const owner = `${recall('signed-out') ?? ''} ${person}`;
  if (tabCell('owner').value !== owner) forget();
  tabCell('owner').set(owner);
}

export function forgetInEveryTab(): void {
  remember('signed-out', String(Date.now()));
  forget();
}

addEventListener('storage', ({ key }) => key === 'holdfast.signed-out' && forget());

function forget(): void {
  cells.clear();
  forgetTab();
}
