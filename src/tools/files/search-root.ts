import { constants } from 'node:fs';
import { access, realpath, stat } from 'node:fs/promises';
import type { ToolContext } from '../context.js';
import { ignoreMissing, withPathErrors } from './path-error.js';
import { requireRegularFile } from './snapshot.js';

export interface SearchRoot {
  path: string;
  isDirectory: boolean;
  /** Judges a path at or below the root by its given name and, if the root is behind a link, its real one. */
  mayRead(found: string): boolean;
}

/** Undefined if nothing is there. */
export function openSearchRoot(path: string, context: ToolContext): Promise<SearchRoot | undefined> {
  return withPathErrors('search', path, async () => {
    const stats = await stat(path).catch(ignoreMissing);
    if (!stats) return undefined;
    if (!stats.isDirectory()) requireRegularFile(path, stats);
    await access(path, constants.R_OK);
    const real = await realpath(path);
    const mayRead = (found: string): boolean =>
      context.files.mayRead(found) &&
      (real === path || context.files.mayRead(real + found.slice(path.length)));
    return { path, isDirectory: stats.isDirectory(), mayRead };
  });
}

/** The part of `found` that follows `folder`. */
export function below(folder: string, found: string): string {
  return found.slice(folder === '/' ? 1 : folder.length + 1);
}
