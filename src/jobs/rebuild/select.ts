// Which items `job retry --only`, `--unchanged` and `--canary` mean.
import { InputError } from '../../errors/input-error.js';
import type { Job } from '../../store/jobs.js';
import { fromJson } from '../../store/json.js';
import { itemOutlines } from '../../store/replays.js';
import type { Db } from '../../store/store.js';
import type { ItemStatus } from '../../store/tables/items.js';
import { capped } from '../../text/clip.js';
import { nearNames } from '../../text/near-names.js';
import { globMatcher } from '../../tools/files/glob-pattern.js';

export interface Selection {
  /** Keys, never globs. */
  items?: string[];
  only?: string[];
  unchanged?: boolean;
  canary?: boolean;
}

export interface Selected {
  position: number;
  key: string;
  status: ItemStatus;
}

/** Those that any part of the selection means. @throws {InputError} if a part means none. */
export async function selectItems(
  db: Db,
  job: Job,
  { items: keys = [], only = [], unchanged, canary }: Selection,
): Promise<Selected[]> {
  const items = (await itemOutlines(db, job.id)).map((item) => ({ ...item, key: fromJson(item.key) }));
  const chosen = new Set(only.flatMap((glob) => matching(items, glob, job.id)));
  const byKey = new Map(items.map((item) => [item.key, item]));
  for (const key of keys) {
    const item = byKey.get(key);
    if (!item) throw new InputError(`Job ${job.id} has no item ${JSON.stringify(capped(key, 200))}.`);
    chosen.add(item);
  }
  const idle = unchanged ? items.filter(({ status }) => status === 'unchanged') : [];
  const size = fromJson(job.spec).canary;
  if (canary && size === undefined) throw new InputError(`Job ${job.id} has no \`canary\`.`);
  // An edited file may have made the canary smaller than what it has run.
  const isCanary = ({ position, status }: Selected): boolean =>
    status !== 'reverted' && (position <= Number(size) || (!job.canaryPassed && status === 'succeeded'));
  for (const item of [...idle, ...(canary ? items.filter(isCanary) : [])]) chosen.add(item);
  if (chosen.size > 0) return items.filter((item) => chosen.has(item));
  if (canary) throw new InputError("The canary's items have all been reverted. Name them with --only.");
  throw new InputError(
    unchanged
      ? `Job ${job.id} has no unchanged items.`
      : 'Say what to redo: `only`, `unchanged` or `canary`.',
  );
}

/** A key means itself alone, whatever it would match as a glob. */
function matching(items: Selected[], glob: string, job: string): Selected[] {
  const named = items.find(({ key }) => key === glob);
  if (named) return [named];
  const matches = globMatcher(glob, true);
  const found = items.filter(({ key }) => matches(key));
  if (found.length > 0) return found;
  const deeper = `**/${glob}`;
  const inside = `${glob.replace(/\/$/, '')}/**`;
  const fits = (other: string): boolean => {
    const test = globMatcher(other, true);
    return items.some(({ key }) => test(key));
  };
  const near =
    [deeper, inside].find(fits) ??
    nearNames(
      glob,
      items.map(({ key }) => key),
    )[0];
  const hint = near === undefined ? '' : ` Did you mean ${JSON.stringify(near)}?`;
  throw new InputError(`No item of job ${job} matches ${JSON.stringify(capped(glob, 200))}.${hint}`);
}
