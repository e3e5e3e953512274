import type { VNode } from 'preact';
import type { ScriptCounts } from '../../src/client/index.js';
import { formatCount } from '../../src/text/count.js';
import { CALL_STATUSES } from './states.js';

export function AgentsBar({ counts }: { counts: ScriptCounts }): VNode {
  const present = CALL_STATUSES.filter((status) => counts[status] > 0);
  const label = present.map((status) => `${formatCount(counts[status])} ${status}`).join(', ');
  return (
    <div class="progress agents-bar" role="img" aria-label={label || 'No agents'}>
      {present.map((status) => (
        <i key={status} data-status={status} style={{ flexGrow: counts[status] }} />
      ))}
    </div>
  );
}
