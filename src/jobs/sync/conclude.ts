// The end of a sync: what came of it, and whether to publish.
import type { SyncResult } from '../../contract/job-sync.js';
import type { Service } from '../../runtime/service.js';
import { findItem, itemId, itemsWith } from '../../store/items.js';
import { begunItemsBetween } from '../../store/job-progress.js';
import { hasWorkLeft } from '../../store/job-sync.js';
import { getJob } from '../../store/jobs.js';
import { fromJson } from '../../store/json.js';
import type { Db } from '../../store/store.js';
import { endAction } from '../actions/moves.js';
import { requestAction } from '../actions/queue.js';
import { readBranch } from '../git/stage.js';
import { remindToPublish } from '../publish/reminder.js';
import type { Move } from '../run-item/scope.js';
import { describeSync } from './describe.js';
import { someKeys, type Added, type SyncProgress, type SyncScope } from './progress.js';
import { publishingAfter } from './publish.js';

export async function conclude(
  { store }: Service,
  scope: SyncScope,
  progress: Required<SyncProgress>,
): Promise<Move> {
  const { job, worktree } = scope;
  const { db } = store;
  const { base, rebuilt, added, notices } = progress;
  const { head = rebuilt.head } = await readBranch(worktree.repo);
  const fresh = await judgeNew(db, scope, added);
  const { before, kept, redone, merged, unchanged, commits } = rebuilt;
  const moved = base.to !== base.from;
  const result: SyncResult = {
    base,
    moved,
    before,
    head,
    kept,
    redone,
    merged,
    unchanged,
    commits,
    new: added.new,
    gone: added.gone,
    failed: {
      count: rebuilt.failed.count + fresh.failed.length,
      keys: someKeys([...rebuilt.failed.keys, ...fresh.failed]).keys,
    },
    waiting: fresh.waiting,
    isIdle: !moved && before === undefined && added.new.count + added.gone.count === 0 && !added.fault,
    isAllMerged: head === base.to && !added.fault && !(await hasWorkLeft(db, job.id)),
    notices,
  };
  const publishing = await publishingAfter(store, scope, result);
  return async (tx) => {
    const { cancelling } = await getJob(tx.db, job.id);
    const publish = publishing && !cancelling ? (await requestAction(tx, job.id, publishing)).id : undefined;
    const told = { ...result, publish };
    const status = added.fault || result.failed.count > 0 ? 'failed' : 'succeeded';
    const isUnsent = !publish && !result.isIdle && !result.isAllMerged;
    const reminder = isUnsent && (await remindToPublish(tx.db, job.id));
    const summary = [describeSync(scope, told, added.fault), reminder].filter(Boolean).join('\n');
    await endAction(scope, { status, summary, result: told })(tx);
  };
}

async function judgeNew(
  db: Db,
  { job }: SyncScope,
  added: Added,
): Promise<{ failed: string[]; waiting: number }> {
  if (added.new.count === 0) return { failed: [], waiting: 0 };
  const statuses = (await begunItemsBetween(db, job.id, added.after, job.total)).map(
    ({ shown }): string | undefined => shown,
  );
  for (const position of added.returned)
    statuses.push((await findItem(db, itemId(job.id, position)))?.status);
  const ended = statuses.filter((status) => status === 'succeeded' || status === 'unchanged').length;
  const returned = new Set(added.returned);
  const failed = (await itemsWith(db, job.id, ['failed'])).filter(
    ({ position }) => position > added.after || returned.has(position),
  );
  return { failed: failed.map(({ key }) => fromJson(key)), waiting: added.new.count - ended - failed.length };
}
