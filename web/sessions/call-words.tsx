import type { VNode } from 'preact';
import type { CallSummary } from '../../src/client/index.js';
import { Badge } from '../ui/badge.js';
import { formatDuration } from '../ui/measures.js';
import { Text } from '../ui/text.js';

/** The tool, and what it was called on. */
export function CallName({ call: { tool, summary = '' } }: { call: CallSummary }): VNode {
  const subject = `${summary} `.startsWith(`${tool} `) ? summary.slice(tool.length + 1) : summary;
  return (
    <span class="call-name ellipsis" title={subject}>
      <strong>
        <Text value={tool} />
      </strong>{' '}
      <span class="mono muted">
        <Text value={subject} />
      </span>
    </span>
  );
}

/** How it ended, or where it stands. A success says only how long it ran. */
export function CallOutcome({
  call: { status, errorKind, startedAt, finishedAt },
}: {
  call: CallSummary;
}): VNode {
  if (errorKind)
    return (
      <Badge tone={errorKind === 'cancelled' ? 'neutral' : 'danger'}>{errorKind.replace('_', ' ')}</Badge>
    );
  if (status !== 'finished')
    return (
      <Badge tone={status === 'waiting' ? 'warning' : status === 'running' ? 'accent' : 'neutral'}>
        {status}
      </Badge>
    );
  return (
    <span class="call-took muted small">
      {startedAt && finishedAt && formatDuration(Date.parse(finishedAt) - Date.parse(startedAt))}
    </span>
  );
}
