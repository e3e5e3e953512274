import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { JobPatterns, JobView } from '../../../src/client/index.js';
import { useResource } from '../../data/resource.js';
import { setQuery } from '../../shell/query.js';
import { useRoute } from '../../shell/route.js';
import { usePaging } from '../../ui/pager.js';
import { takesActions } from '../actions/asking.js';
import { ItemDialog } from '../item-dialog.js';
import { Items } from '../items.js';
import { OUTLIERS } from './outliers.js';
import { Patterns } from './patterns.js';
import type { Sequence } from './stepper.js';
import './review.css';

/** A job's items, their patterns, and the one that is open. */
export function Review({ job }: { job: JobView }): VNode {
  const { query } = useRoute();
  const position = Number(query.get('item'));
  const isGrouped = query.has('patterns');
  const paging = usePaging('patterns-page');
  const after = Number(paging.after ?? 0);
  const patterns = useResource(
    async (client) => (isGrouped ? client.jobs.patterns(job.job, { after }) : undefined),
    [job.job, isGrouped, after],
  );
  // Not as each item lands: the patterns would shift under the reader.
  const actions = job.actions?.map(({ action, status }) => `${action} ${status}`).join();
  useEffect(patterns.reload, [job.status, actions]);
  return (
    <>
      {(takesActions(job) || job.trial) && (isGrouped || job.counts.succeeded > 1) && (
        <Patterns job={job} isGrouped={isGrouped} resource={patterns} paging={paging} />
      )}
      <Items job={job} selected={position} />
      {position > 0 && (
        <ItemDialog
          job={job}
          position={position}
          sequence={patterns.value && sequenceOf(patterns.value, query.get('among'), position)}
          onClose={() => setQuery({ item: undefined, among: undefined, log: undefined })}
        />
      )}
    </>
  );
}

function sequenceOf(
  { patterns, outliers }: JobPatterns,
  among: string | null,
  position: number,
): Sequence | undefined {
  const at = patterns.findIndex(({ shape }) => shape === among);
  const items = among === OUTLIERS ? outliers : (patterns[at]?.items ?? []);
  const positions = items.map((item) => item.position);
  if (!positions.includes(position)) return undefined;
  return { name: among === OUTLIERS ? 'Outliers' : `Pattern ${at + 1}`, positions };
}
