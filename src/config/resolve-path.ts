import { join, resolve } from 'node:path';
import { isInside, type ProjectFolder } from './project.js';

/** Makes a path from a settings file absolute. One that stays inside the project follows a worktree. */
export function resolvePath(path: string, folder: ProjectFolder, userHome: string): string {
  if (path === '~' || path.startsWith('~/')) return resolve(join(userHome, path.slice(1)));
  const inCheckout = resolve(folder.checkout, path);
  return isInside(inCheckout, folder.checkout) ? inCheckout : resolve(folder.original, path);
}
