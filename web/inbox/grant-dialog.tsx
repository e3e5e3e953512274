import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { DecisionView } from '../../src/client/index.js';
import { formatCount } from '../../src/text/count.js';
import { describeReach } from '../../src/text/grant-wording.js';
import { HIDDEN } from '../../src/text/hidden-characters.js';
import { messageOf } from '../data/client.js';
import { useCan } from '../data/identity.js';
import { useResource, type Resource } from '../data/resource.js';
import { Notice } from '../ui/badge.js';
import { Code, Text } from '../ui/text.js';
import type { Reach } from './deciding.js';
import { Covered } from './decision-dialogs.js';
import { DecisionForm, Tick, type FormProps } from './decision-form.js';
import { changesInbox } from './groups.js';

const TYPING_MS = 250;

export function GrantDialog({ reach, ...form }: FormProps): VNode {
  const isOperator = useCan('operator');
  const [rules, setRules] = useState(form.request.suggestions);
  const [isAll, setAll] = useState(false);
  const [save, setSave] = useState(false);
  const always = rules.map((rule) => rule.trim()).filter(Boolean);
  const forecast = useForecast(form.request, always, isAll ? reach : undefined);
  const refusal = forecast.state === 'failed' ? messageOf(forecast.error) : undefined;
  const grant = (): void =>
    form.deciding.decide({ behavior: 'allow', always, save: save || undefined }, isAll ? reach : undefined);
  return (
    <DecisionForm
      {...form}
      title="Approve, and grant a rule"
      confirm={isAll ? `Approve all ${formatCount(reach.count)} and grant` : 'Approve and grant'}
      problem={always.length === 0 ? 'Give a rule.' : refusal}
      isForAll={isAll}
      isLoading={!forecast.value}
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
                class="mono rule-text"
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
      {forecast.value ? (
        <Forecast of={forecast.value} />
      ) : (
        !refusal && always.length > 0 && <Notice>Counting the calls that would run…</Notice>
      )}
      {isAll && <Covered reach={reach} />}
    </DecisionForm>
  );
}

/** What the rules would let run, kept current while more requests come. It has no value while they are being typed. */
function useForecast(
  { id, group }: FormProps['request'],
  always: string[],
  all?: Reach,
): Resource<DecisionView | undefined> {
  const typed = JSON.stringify(always);
  const [settled, setSettled] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const dryRun = { behavior: 'allow', always, dryRun: true } as const;
  return useResource(
    async ({ approvals }) => {
      if (typed !== settled || always.length === 0) return undefined;
      return all
        ? approvals.decide(group, { ...dryRun, group: true, through: all.through })
        : approvals.decide(id, dryRun);
    },
    [typed, settled, all],
    { refreshOn: changesInbox, pauseMs: 1000 },
  );
}

function Forecast({ of }: { of: DecisionView }): VNode {
  return (
    <Notice tone={of.released.length + of.notices.length > 0 ? 'warning' : 'neutral'}>
      <Text value={[describeReach(of), ...of.notices].join(' ')} />
    </Notice>
  );
}
