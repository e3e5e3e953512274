import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countOf } from '../../src/text/count.js';
import { useResource } from '../data/resource.js';
import { Button } from '../ui/button.js';
import { useShortcuts } from '../ui/shortcuts.js';
import { Loaded } from '../ui/states.js';
import { changesInbox } from './groups.js';
import { Members } from './members.js';
import { RequestCard } from './request-card.js';
import { takeSnapshot, type Snapshot } from './snapshot.js';
import { useVerdicts, type Verdicts } from './verdicts.js';

interface Props {
  group: string;
  /** The request that a notification was about. It is opened first. */
  request?: string;
  /** Another request of the group is shown. */
  onOpen: (request: string) => void;
  /** The person has finished with what is shown. */
  onDone: () => void;
}

export function GroupPane({ group, request, onOpen, onDone }: Props): VNode {
  // A resource loads again after a lost connection. The snapshot must not change then, or ever.
  const [kept] = useState<{ snapshot?: Snapshot }>({});
  const snapshot = useResource(
    async (client) => (kept.snapshot ??= await takeSnapshot(client, group, request)),
    [],
  );
  const verdicts = useVerdicts();
  return (
    <div class="stack">
      <Loaded resource={snapshot}>
        {(value) => <OpenGroup snapshot={value} verdicts={verdicts} onOpen={onOpen} onDone={onDone} />}
      </Loaded>
    </div>
  );
}

function OpenGroup({
  snapshot,
  verdicts,
  onOpen,
  onDone,
}: Pick<Props, 'onOpen' | 'onDone'> & {
  snapshot: Snapshot;
  verdicts: Verdicts;
}): VNode {
  const { group, listed, through } = snapshot;
  const [at, setAt] = useState(snapshot.first);
  const request = listed[at]!;
  const live = useResource((client) => client.approvals.group(group, { through }), [], {
    refreshOn: changesInbox,
  });
  const listedWaiting = listed.filter((it) => !verdicts.of(it)).length;
  const count = snapshot.count <= listed.length ? listedWaiting : (live.value?.count ?? snapshot.count);
  const later = live.value?.later ?? 0;

  function open(index: number): void {
    setAt(index);
    onOpen(listed[index]!.id);
  }

  function next(): void {
    const waiting = listed.flatMap((it, index) => (verdicts.of(it) ? [] : [index]));
    const target = waiting.find((index) => index > at) ?? waiting[0];
    if (target === undefined) onDone();
    else open(target);
  }

  const step = (by: number): void => open(Math.max(0, Math.min(listed.length - 1, at + by)));
  useShortcuts({ n: () => step(1), p: () => step(-1) }, { repeats: true });
  const reach = { through, count, listed: listed.filter((it) => !verdicts.of(it)) };
  return (
    <>
      <RequestCard key={request.id} request={request} reach={reach} verdicts={verdicts} onNext={next} />
      {listed.length > 1 && (
        <Members listed={listed} at={at} unlisted={count - listedWaiting} verdicts={verdicts} onOpen={open} />
      )}
      {later > 0 && (
        <div class="notice row arrivals" data-tone="accent" role="status">
          {countOf(later, 'more request')} joined this group after you opened it. Your decisions leave{' '}
          {later === 1 ? 'it' : 'them'} out, but a rule that you grant also runs what it covers.
          <Button onClick={onDone}>Refresh</Button>
        </div>
      )}
    </>
  );
}
