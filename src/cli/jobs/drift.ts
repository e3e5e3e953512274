import type { JobDrift } from '../../client/index.js';
import { shellWord } from '../../jobs/report/commands.js';
import { describeBeyond } from '../../jobs/report/figures.js';
import { countOf } from '../../text/count.js';

const MOST_NAMED = 5;

/** What a retry runs without, and how to give it that. */
export function describeDrift(id: string, { file, base, uncommitted }: JobDrift): string[] {
  const some = (files: string[], count: number): string =>
    describeBeyond({ files: files.slice(0, MOST_NAMED), count }, String, ', ');
  return [
    file?.edited &&
      `${file.path} has been edited, and the job has its earlier text. To use it: holdfast job retry ${id} ${shellWord(file.path)}`,
    base &&
      `${base.name} has ${countOf(base.commits, 'commit')} that the job's branch lacks (${some(base.files, base.count)}). To use a fix from there, first run: holdfast job sync ${id}`,
    uncommitted.length > 0 &&
      `The job does not see uncommitted changes (${some(uncommitted, uncommitted.length)}). To use them, commit them and run: holdfast job sync ${id}`,
  ].filter((line) => typeof line === 'string');
}
