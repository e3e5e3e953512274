import { partsOf } from '../../store/parts.js';
import type { Db } from '../../store/store.js';
import { countOf } from '../../text/count.js';

/** For the summary of whatever has changed the job's branch: a reviewer could still merge what was replaced. */
export async function remindToPublish(db: Db, jobId: string): Promise<string | false> {
  const { length } = (await partsOf(db, jobId)).filter(({ state }) => state === 'open' || state === 'pushed');
  return (
    length > 0 &&
    `Nothing was pushed. To update its ${countOf(length, 'open pull request')}: holdfast job publish ${jobId}`
  );
}
