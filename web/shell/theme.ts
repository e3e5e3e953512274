import { Cell, useCell } from '../data/cell.js';
import { recall, remember } from '../platform/storage.js';

export const THEMES = ['system', 'light', 'dark'] as const;
export type Theme = (typeof THEMES)[number];

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
export const theme = new Cell<Theme>(THEMES.find((name) => name === recall('theme')) ?? 'system');
const scheme = new Cell<'light' | 'dark'>('light');

function apply(): void {
  const system = prefersDark.matches ? 'dark' : 'light';
  const chosen = theme.value === 'system' ? system : theme.value;
  document.documentElement.dataset.theme = chosen;
  scheme.set(chosen);
}

apply();
prefersDark.addEventListener('change', apply);
theme.watch(apply);
theme.watch((value) => remember('theme', value));

/** What is on the screen now. A canvas draws again when it changes. */
export function useScheme(): 'light' | 'dark' {
  return useCell(scheme);
}

/** A design token's present value, such as that of `--accent`, for a canvas. */
export function tokenValue(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}
