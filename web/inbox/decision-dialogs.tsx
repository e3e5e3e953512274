import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useCan } from '../data/identity.js';
import { Notice } from '../ui/badge.js';
import { formatCount, plural } from '../ui/format.js';
import { HIDDEN } from '../../src/text/hidden-characters.js';
import { Code } from '../ui/text.js';
import { CallInput } from './call-input.js';
import type { Reach } from './deciding.js';
import { DecisionForm, Tick, type FormProps } from './decision-form.js';

export function ApproveAllDialog({ reach, ...form }: FormProps): VNode {
  const count = formatCount(reach.count);
  return (
    <DecisionForm
      {...form}
      title={`Approve ${count} requests?`}
      confirm={`Approve all ${count}`}
      onSubmit={() => form.deciding.decide({ behavior: 'allow' }, reach)}
    >
      <Covered reach={reach} />
    </DecisionForm>
  );
}

/** Calls in a group can differ, so each different one is shown whole. */
function Covered({ reach: { listed, count } }: { reach: Reach }): VNode {
  const different = [...new Map(listed.map((it) => [JSON.stringify([it.input, it.diff]), it])).values()];
  return (
    <>
      <p class="muted">
        {plural(different.length, 'different call')} {different.length === 1 ? 'is' : 'are'} listed. Requests
        that came after you opened the group are left out.
      </p>
      {count > listed.length && (
        <Notice tone="warning">
          This also approves {plural(count - listed.length, 'request')} not shown here, whose input may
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
  const [reason, setReason] = useState('');
  const [isAll, setAll] = useState(startsWithAll);
  const verb = form.request.kind === 'question' ? 'Decline' : 'Deny';
  const deny = (): void =>
    form.deciding.decide({ behavior: 'deny', reason: reason.trim() || undefined }, isAll ? reach : undefined);
  return (
    <DecisionForm
      {...form}
      title={`${verb} the request`}
      confirm={isAll ? `${verb} all ${formatCount(reach.count)}` : verb}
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

export function GrantDialog({ reach, ...form }: FormProps): VNode {
  const isOperator = useCan('operator');
  const [rules, setRules] = useState(form.request.suggestions);
  const [isAll, setAll] = useState(false);
  const [save, setSave] = useState(false);
  const always = rules.map((rule) => rule.trim()).filter(Boolean);
  const grant = (): void =>
    form.deciding.decide({ behavior: 'allow', always, save: save || undefined }, isAll ? reach : undefined);
  return (
    <DecisionForm
      {...form}
      title="Approve, and grant a rule"
      confirm={isAll ? `Approve all ${formatCount(reach.count)} and grant` : 'Approve and grant'}
      problem={always.length === 0 ? 'Give a rule.' : undefined}
      onSubmit={grant}
    >
      <p class="muted">
        The session and its sub-agents may then make any call that the rule covers, waiting or yet to come,
        until you revoke it under Grants.
      </p>
      {rules.map((rule, at) => (
        <div key={at} class="stack">
          {isOperator && (
            <label class="field">
              Rule
              <textarea
                class="mono"
                autofocus={at === 0}
                rows={2}
                spellcheck={false}
                autocapitalize="off"
                value={rule}
                onInput={(event) => setRules(rules.with(at, event.currentTarget.value))}
              />
            </label>
          )}
          {(!isOperator || HIDDEN.test(rule) || rule.includes('\n')) && <Code value={rule} />}
        </div>
      ))}
      {isOperator && (
        <Tick checked={save} onChange={setSave}>
          Also save it to the project’s local settings
        </Tick>
      )}
      {reach.count > 1 && (
        <Tick checked={isAll} onChange={setAll}>
          All {formatCount(reach.count)} in this group, and each of their sessions
        </Tick>
      )}
      {isAll && <Covered reach={reach} />}
    </DecisionForm>
  );
}
