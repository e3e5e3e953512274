import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { ItemView, JobView } from '../../src/client/index.js';
import { countOf, formatCount } from '../../src/text/count.js';
import { useResource } from '../data/resource.js';
import { linkTo } from '../shell/route.js';
import { Badge, Notice } from '../ui/badge.js';
import { Dialog } from '../ui/dialog.js';
import { Diff } from '../ui/diff.js';
import { Facts } from '../ui/facts.js';
import { formatDuration } from '../ui/measures.js';
import { Output } from '../ui/output.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { ItemControls } from './actions/item-controls.js';
import { ItemLog } from './log/item-log.js';
import { linkToItem } from './review/item-filter.js';
import { Stepper, type Sequence } from './review/stepper.js';
import { ITEM_TONES, statusOf } from './states.js';

export function ItemDialog({
  job,
  position,
  sequence,
  onClose,
}: {
  job: JobView;
  position: number;
  sequence?: Sequence;
  onClose: () => void;
}): VNode {
  const resource = useResource((client) => client.jobs.item(job.job, position), [job.job, position]);
  useEffect(resource.reload, [job]);
  return (
    <Dialog title={`Item ${formatCount(position)}`} onClose={onClose}>
      <Stepper job={job} position={position} sequence={sequence} />
      <div class="item-detail stack">
        <Loaded resource={resource}>{(item) => <ItemDetail key={position} job={job} item={item} />}</Loaded>
      </div>
    </Dialog>
  );
}

function ItemDetail({ job, item }: { job: JobView; item: ItemView }): VNode {
  const { status, session, commit, patch, failure, durationMs, lastWords, beyond, redone } = item;
  const { step, blockedBy, merged, gone, previous, redoFailure } = item;
  return (
    <>
      <Facts
        of={{
          Key: (
            <code>
              <Text value={item.key} />
            </code>
          ),
          State: <Badge tone={ITEM_TONES[status]}>{statusOf(item)}</Badge>,
          Step: step && <Text value={step} />,
          'Blocked by': blockedBy && <Blocker job={job.job} name={blockedBy} />,
          Attempts: item.attempts,
          Redone: redone && countOf(redone.times, 'time'),
          Took: durationMs !== undefined && formatDuration(durationMs),
          Commit: commit && <code>{commit.slice(0, 12)}</code>,
          'Earlier commit': previous && <code>{previous.slice(0, 12)}</code>,
          'Work kept at': !commit && patch && (
            <code>
              <Text value={patch} />
            </code>
          ),
          Session: session && (
            <a class="target" href={linkTo('sessions', session)}>
              Open its transcript
            </a>
          ),
        }}
      />
      <ItemControls job={job} item={item} />
      {merged && <p class="muted">The base has its change by now.</p>}
      {gone && <p class="muted">A sync found its file deleted, or no longer listed it.</p>}
      {redoFailure && (
        <>
          <h3>Its latest redo failed ({redoFailure.cause}), so it kept its old change</h3>
          <Output label="Error of the redo" value={redoFailure.detail} follow />
        </>
      )}
      {status === 'waiting' && (
        <Notice tone="warning">
          It waits for a person. <a href={linkTo('inbox')}>Open the inbox</a>
        </Notice>
      )}
      {failure && (
        <>
          <h3>{status === 'cancelled' ? 'Why it stopped' : `Why it failed (${failure.cause})`}</h3>
          <Output label="Error" value={failure.detail} follow />
        </>
      )}
      {lastWords && !failure?.detail.includes(lastWords) && (
        <>
          <h3>What its agent said</h3>
          <Output label="Last words" value={lastWords} />
        </>
      )}
      {beyond && (
        <>
          <h3>{countOf(beyond.count, 'file')} changed beyond the item</h3>
          <Output
            label="Files"
            value={[...beyond.files, ...(beyond.count > beyond.files.length ? ['…'] : [])].join('\n')}
          />
        </>
      )}
      {(commit ?? patch ?? (status === 'reverted' && previous)) ? (
        <ItemDiff job={job.job} item={item} />
      ) : (
        status === 'unchanged' && <p class="muted">It changed nothing.</p>
      )}
      <ItemLog job={job.job} item={item} />
    </>
  );
}

function Blocker({ job, name }: { job: string; name: string }): VNode {
  const { value: [item] = [] } = useResource((client) => client.jobs.items(job, { key: name }), [job, name]);
  if (!item) return <Text value={name} />;
  return (
    <a href={linkToItem(item.position)} class="target">
      <Text value={name} /> ({item.status})
    </a>
  );
}

function ItemDiff({
  job,
  item: { position, status, commit, patch, merged },
}: {
  job: string;
  item: ItemView;
}): VNode {
  const diff = useResource(
    (client) => client.jobs.diff(job, position),
    [job, position, status, commit, patch],
  );
  return (
    <>
      <h3>
        {commit || merged
          ? 'What landed'
          : status === 'reverted'
            ? 'What was reverted'
            : 'Work that has not landed'}
      </h3>
      <Loaded resource={diff}>
        {(value) => (value ? <Diff value={value} brief /> : <p class="muted">No changes.</p>)}
      </Loaded>
    </>
  );
}
