import type { ComponentChildren, VNode } from 'preact';
import { Notice } from '../../ui/badge.js';
import { FormDialog } from '../../ui/form-dialog.js';
import { Prose } from '../../ui/text.js';
import { showAction, type Asking, type Request } from './asking.js';

/** A form's field by its name, trimmed. Undefined if it is empty, or not ticked. */
export type Fields = (name: string) => string | undefined;

export function fieldsOf(form: HTMLFormElement): Fields {
  const data = new FormData(form);
  return (name) => {
    const value = data.get(name);
    return (typeof value === 'string' && value.trim()) || undefined;
  };
}

interface Props {
  title: string;
  submit: string;
  request: (fields: Fields) => Request;
  onClose: () => void;
  children: ComponentChildren;
}

/** Gives way to the action's own dialog, once the service has stored the request. */
export function ActionForm({ title, submit, request, onClose, children }: Props): VNode {
  return (
    <FormDialog
      title={title}
      submit={submit}
      onClose={onClose}
      onSubmit={async ({ jobs }, form) => {
        const action = await request(fieldsOf(form))(jobs);
        onClose();
        showAction(action);
      }}
    >
      {children}
    </FormDialog>
  );
}

export function Refusal({ of: { refusal } }: { of: Pick<Asking, 'refusal'> }): VNode | null {
  if (refusal === undefined) return null;
  return (
    <Notice tone="danger">
      <Prose value={refusal} lenient />
    </Notice>
  );
}

export function Tick({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    <label class="tick">
      <input type="checkbox" name={name} />
      <span>{children}</span>
    </label>
  );
}

/** `among` has the words for each value. The empty value leaves the choice to the service. */
export function Choice({
  name,
  label,
  among,
}: {
  name: string;
  label: string;
  among: [value: string, words: string][];
}): VNode {
  return (
    <label class="field">
      {label}
      <select name={name}>
        {among.map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
}

export function yesOrNo(value: string | undefined): boolean | undefined {
  return value === undefined ? undefined : value === 'yes';
}

export function DropCommits(): VNode {
  return (
    <details>
      <summary class="muted small">Leave out commits that people added</summary>
      <label class="field">
        Their hashes
        <input name="dropCommits" maxLength={6500} placeholder="If an earlier try stopped at one" />
      </label>
    </details>
  );
}

export function droppedCommits(fields: Fields): string[] | undefined {
  return fields('dropCommits')?.match(/[^\s,]+/g) ?? undefined;
}

export function TokenNote({ job }: { job: string }): VNode {
  return (
    <p class="muted small">
      The console sends no forge token. Holdfast uses the one that this job was last given, or else the
      worker's own. To give it one, run <code>holdfast job publish {job}</code> in a shell that has{' '}
      <code>GH_TOKEN</code>, <code>GITLAB_TOKEN</code> or <code>GITEA_TOKEN</code>.
    </p>
  );
}
