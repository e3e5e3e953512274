import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countOf, formatCount } from '../../src/text/count.js';
import { useDraft } from '../data/draft.js';
import { Notice } from '../ui/badge.js';
import { CallInput } from './call-input.js';
import { draftKey, type Reach } from './deciding.js';
import { DecisionForm, Tick, type FormProps } from './decision-form.js';

export function ApproveAllDialog({ reach, ...form }: FormProps): VNode {
  const count = formatCount(reach.count);
  return (
    <DecisionForm
      {...form}
      title={`Approve ${count} requests?`}
      confirm={`Approve all ${count}`}
      isForAll
      onSubmit={() => form.deciding.decide({ behavior: 'allow' }, reach)}
    >
      <p class="muted">Requests that came after you opened the group are left out.</p>
      <Covered reach={reach} />
    </DecisionForm>
  );
}

/** Calls in a group can differ, so each different one is shown whole. */
export function Covered({ reach: { listed, count } }: { reach: Reach }): VNode {
  const different = [...new Map(listed.map((it) => [JSON.stringify([it.input, it.diff]), it])).values()];
  return (
    <>
      <p class="muted">
        {countOf(different.length, 'different call')} {different.length === 1 ? 'is' : 'are'} listed.
      </p>
      {count > listed.length && (
        <Notice tone="warning">
          This also approves {countOf(count - listed.length, 'request')} not shown here, whose input may
          differ.
        </Notice>
      )}
      <ul class="covered plain-list">
        {different.map((request) => (
          <li key={request.id} class="stack">
            <CallInput request={request} />
          </li>
        ))}
      </ul>
    </>
  );
}

export function DenyDialog({ reach, startsWithAll, ...form }: FormProps & { startsWithAll: boolean }): VNode {
  const [reason, setReason] = useDraft(draftKey('reason', form.request.id), '');
  const [isAll, setAll] = useState(startsWithAll);
  const verb = form.request.kind === 'question' ? 'Decline' : 'Deny';
  const deny = (): void =>
    form.deciding.decide({ behavior: 'deny', reason: reason.trim() || undefined }, isAll ? reach : undefined);
  return (
    <DecisionForm
      {...form}
      title={`${verb} the request`}
      confirm={isAll ? `${verb} all ${formatCount(reach.count)}` : verb}
      isForAll={isAll}
      onSubmit={deny}
    >
      <label class="field">
        Reason, which the agent reads
        <textarea
          autofocus
          rows={3}
          maxLength={10_000}
          placeholder="Optional. Say what to do instead."
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
      </label>
      {reach.count > 1 && (
        <Tick checked={isAll} onChange={setAll}>
          All {formatCount(reach.count)} in this group
        </Tick>
      )}
    </DecisionForm>
  );
}
