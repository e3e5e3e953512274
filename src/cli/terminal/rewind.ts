import type { RestorationView } from '../../client/index.js';
import { visible } from './output.js';

const MOST_LINES = 40;

const VERBS = {
  restore: ['restore', 'restored'],
  recreate: ['recreate', 'recreated'],
  delete: ['delete', 'deleted'],
} as const;

/** What a rewind or its undoing did, or would do. The lines are safe for a terminal. */
export function describeRestoration(view: RestorationView): string[] {
  const { dryRun, root, files, fileCount, conflicts, conflictCount, notUndone } = view;
  const changes = files.map(({ action, path }) => `${VERBS[action][dryRun ? 0 : 1].padEnd(9)} ${path}`);
  const changed = new Set(dryRun ? [] : files.map(({ path }) => path));
  return [
    ...section(dryRun ? `Would change, in ${root}:` : `In ${root}:`, changes, fileCount),
    ...(fileCount === 0 ? [dryRun ? 'No file would change.' : 'No file was changed.'] : []),
    ...section(
      'Conflicts:',
      conflicts.map(({ path, reason }) => `${path}${changed.has(path) ? ' (overwritten)' : ''}: ${reason}`),
      conflictCount,
    ),
    ...section('Not undone:', notUndone, notUndone.length),
  ].map((line) => visible(line).replaceAll('\n', '\\n'));
}

function section(heading: string, lines: string[], count: number): string[] {
  if (count === 0) return [];
  const more = count > MOST_LINES ? [`and ${count - MOST_LINES} more`] : [];
  return [heading, ...[...lines.slice(0, MOST_LINES), ...more].map((line) => `  ${line}`)];
}
