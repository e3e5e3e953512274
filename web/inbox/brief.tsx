import type { VNode } from 'preact';
import type { ApprovalView } from '../../src/client/index.js';
import { CallSubject } from '../ui/call-subject.js';
import { Text } from '../ui/text.js';

type Request = Pick<ApprovalView, 'kind' | 'tool' | 'summary'>;

/** What a request is about, in one line of a list. The row names the tool. */
export function Brief({ request: { kind, tool, summary } }: { request: Request }): VNode {
  if (kind === 'permission') return <CallSubject tool={tool} summary={summary} />;
  // A plan's summary is its first line, which is often a Markdown heading.
  return (
    <span class="ellipsis">
      <Text value={kind === 'plan' ? summary.replace(/^#+ /, '') : summary} />
    </span>
  );
}
