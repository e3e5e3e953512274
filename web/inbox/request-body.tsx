// What a request asks, and once it has ended what it came to. The inbox and the history both show it.
import type { VNode } from 'preact';
import type { ApprovalView } from '../../src/client/index.js';
import { warnOutdated } from '../../src/text/decision-wording.js';
import { listLabels } from '../../src/text/labels.js';
import { Badge, Notice } from '../ui/badge.js';
import { Facts } from '../ui/facts.js';
import { Markdown } from '../ui/markdown.js';
import { Code, Prose, Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { CallInput } from './call-input.js';
import { Policies } from './policies.js';
import { Answers } from './questions.js';

/** `form` stands in for the questions, while they can be answered. */
export function RequestBody({ request, form }: { request: ApprovalView; form?: VNode }): VNode {
  const { kind, questions, original, editedBy, outdated, destructive, status } = request;
  return (
    <>
      {outdated !== undefined && (
        <Notice tone="warning">
          <Text
            value={
              status === 'pending'
                ? warnOutdated(outdated)
                : `Out of date: ${outdated} had changed since this diff was made, so nothing was written.`
            }
          />
        </Notice>
      )}
      {original && (
        <div>
          <Badge tone="accent">
            <Text value={`Edited by ${editedBy}`} />
          </Badge>
        </div>
      )}
      {questions ? (form ?? <Answers request={request} />) : <Remark request={request} />}
      {destructive && status === 'pending' && (
        <Notice tone="warning">It may delete or overwrite something for good.</Notice>
      )}
      {(kind === 'permission' || original) && <CallInput request={request} />}
      {original && (
        <details>
          <summary class="muted small">What the agent had asked for</summary>
          <div class="stack">
            <CallInput request={original} />
          </div>
        </details>
      )}
      <Policies request={request} />
      <Particulars request={request} />
    </>
  );
}

function Remark({ request: { text, tool, kind } }: { request: ApprovalView }): VNode | null {
  if (text === undefined) return null;
  if (tool === 'Workflow') return <Code value={text} />;
  return kind === 'plan' ? <Markdown value={text} as="plan" /> : <Prose value={text} />;
}

function Particulars({ request }: { request: ApprovalView }): VNode {
  const { reason, cwd, expiresAt, editedBy, original, metadata, status } = request;
  return (
    <Facts
      of={{
        Why: <Text value={reason} />,
        Directory: (
          <code>
            <Text value={cwd} />
          </code>
        ),
        Labels: metadata && <Text value={listLabels(metadata).join(', ')} />,
        'Edited by': editedBy && !original && <Text value={editedBy} />,
        Expires: expiresAt && status === 'pending' && (
          <>
            <Time at={expiresAt} />, and is then denied
          </>
        ),
      }}
    />
  );
}
