import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { ItemView } from '../../../src/client/index.js';
import { useQueryValue } from '../../shell/query.js';
import { Button } from '../../ui/button.js';
import { Log } from './log.js';

/** Shown at once for an item that has not ended. Stepping through finished ones loads no log until it is asked for. */
export function ItemLog({ job, item }: { job: string; item: ItemView }): VNode | null {
  const [log, setLog] = useQueryValue('log', { oneOf: ['item'] });
  const { position, status, finishedAt, session } = item;
  // A log that is being watched stays when its item ends.
  const watched = useRef(0);
  if (status === 'running' || status === 'waiting' || status === 'parked') watched.current = position;
  if (log === undefined && watched.current !== position)
    return session === undefined ? null : (
      <div>
        <Button onClick={() => setLog('item')}>Show its log</Button>
      </div>
    );
  return (
    <Log
      key={position}
      job={job}
      subject={position}
      isOpen={finishedAt === undefined}
      version={finishedAt}
      empty="It has not run."
    />
  );
}
