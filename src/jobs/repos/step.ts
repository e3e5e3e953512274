// The step of any job's workflow. A member's is an ordinary job's, between opening and closing its repository.
import type { Service } from '../../runtime/service.js';
import { isParent } from '../../store/job-repos.js';
import { findJob, getJob, isUnderWay, updateJob, type Job } from '../../store/jobs.js';
import { wakeJob } from '../../store/outbox.js';
import { numberItems } from '../../store/repo-items.js';
import type { JobOutcome } from '../../workflows/protocol.js';
import type { Reconciler } from '../hosts/reconciler.js';
import { stepJob } from '../step.js';
import { closeMember } from './close-member.js';
import { mustOpen, openMember } from './open-member.js';
import { aloneWithRepo } from './places.js';
import { stepParent } from './step-parent.js';

const END: JobOutcome = { next: 'end', lanes: [] };

export async function stepAnyJob(service: Service, reconciler: Reconciler, id: string): Promise<JobOutcome> {
  const job = await findJob(service.store.db, id);
  if (job && isParent(job)) return service.store.write((tx) => stepParent(tx, id), { tree: id });
  const step = (): Promise<JobOutcome> => stepJob(service, reconciler, id);
  if (!job || job.parentId === null) return step();
  return stepMember(service, job, job.parentId, step);
}

async function stepMember(
  service: Service,
  before: Job,
  parentId: string,
  step: () => Promise<JobOutcome>,
): Promise<JobOutcome> {
  const { store, home } = service;
  const { id } = before;
  if (before.stage === null) return END;
  if (isActive(before) && mustOpen(service, before, await getJob(store.db, parentId)))
    await aloneWithRepo(home, id, async () => {
      const [job, parent] = [await getJob(store.db, id), await getJob(store.db, parentId)];
      if (isActive(job) && mustOpen(service, job, parent)) await openMember(service, job, parent);
    });
  const outcome = isActive(before) ? await step() : END;
  const { stage } = await store.write(
    async (tx) => {
      await numberItems(tx, id);
      const job = await getJob(tx.db, id);
      if (isUnderWay(job)) await wakeJob(tx, { id: parentId });
      else if (job.stage !== null)
        await updateJob(tx, id, { stage: 'closing', fault: job.status === 'completed' ? null : undefined });
      return getJob(tx.db, id);
    },
    { tree: id },
  );
  if (stage !== 'closing') return outcome;
  await aloneWithRepo(home, id, async () => {
    const job = await getJob(store.db, id);
    if (job.stage === 'closing') await closeMember(service, job);
  });
  return END;
}

function isActive(member: Job): boolean {
  return isUnderWay(member) && (member.stage === 'opening' || member.stage === 'open');
}
