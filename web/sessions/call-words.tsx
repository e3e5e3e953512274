import { createContext, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { CallSummary } from '../../src/client/index.js';
import { Badge } from '../ui/badge.js';
import { CallSubject } from '../ui/call-subject.js';
import { formatDuration } from '../ui/measures.js';
import { Text } from '../ui/text.js';

/** The session's working directory. Paths in it are shown from there. */
export const Directory = createContext('');

/** The tool, and what it was called on. */
export function CallName({ call: { tool, summary = '' } }: { call: CallSummary }): VNode {
  return (
    <span class="call-name call-words">
      <strong>
        <Text value={tool} />
      </strong>{' '}
      <CallSubject tool={tool} summary={summary} cwd={useContext(Directory)} />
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
