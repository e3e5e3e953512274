import type { JobView } from '../../contract/jobs.js';
import { formatDuration } from '../../text/duration.js';

export function describeRepeat({ sync, status }: JobView): string | undefined {
  if (!sync) return undefined;
  const { everyMs, nextAt, publish } = sync;
  const every = formatDuration(everyMs).replace(/ 0[sm]$/, '');
  const next = nextAt
    ? `; next at ${nextAt.slice(0, 19)}Z`
    : status === 'paused'
      ? ', but not while it is paused'
      : '';
  return `Synced${publish ? ' and published' : ''} every ${every} until everything is merged${next}`;
}
