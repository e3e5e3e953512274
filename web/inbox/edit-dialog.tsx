import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useDraft } from '../data/draft.js';
import { Text } from '../ui/text.js';
import { fieldsOf } from './call-input.js';
import { draftKey } from './deciding.js';
import { DecisionForm, type FormProps } from './decision-form.js';
import { draftOf, inputOf } from './input-draft.js';

export function EditDialog({ request, deciding, onClose }: FormProps): VNode {
  const [original] = useState(() => fieldsOf(request.input).map(([name, value]) => draftOf(name, value)));
  const [drafts, setDrafts] = useDraft(draftKey('input', request.id), original);
  const { input, problem } = inputOf(drafts);
  const isChanged = drafts.some(({ text }, at) => text !== original[at]?.text);
  return (
    <DecisionForm
      title="Edit the input"
      confirm={request.policies ? 'Ask again as edited' : 'Approve as edited'}
      problem={problem}
      deciding={deciding}
      onClose={onClose}
      onSubmit={() => deciding.decide({ behavior: 'allow', input: isChanged ? input : undefined })}
    >
      <p class="muted">
        {request.policies
          ? 'An edit starts the count again: a new request takes the place of this one.'
          : 'The call runs with this input, and the agent is told. Deny rules and policies still apply.'}
      </p>
      {drafts.map((draft, at) => (
        <label key={draft.name} class="field">
          <span>
            <Text value={draft.name} />
            {draft.isJson && <span class="muted"> (JSON; empty leaves it out)</span>}
          </span>
          <textarea
            class="mono"
            autofocus={at === 0}
            rows={draft.text.split('\n').length + 1}
            spellcheck={false}
            autocapitalize="off"
            value={draft.text}
            onInput={(event) => setDrafts(drafts.with(at, { ...draft, text: event.currentTarget.value }))}
          />
        </label>
      ))}
    </DecisionForm>
  );
}
