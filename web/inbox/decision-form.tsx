import type { ComponentChildren, VNode } from 'preact';
import type { ApprovalView } from '../../src/client/index.js';
import { Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { Text } from '../ui/text.js';
import type { Deciding, Reach } from './deciding.js';

export interface FormProps {
  request: ApprovalView;
  reach: Reach;
  deciding: Deciding;
  onClose: () => void;
}

interface Props extends Pick<FormProps, 'deciding' | 'onClose'> {
  title: string;
  confirm: string;
  /** Why the form cannot be sent as it is. */
  problem?: string;
  onSubmit: () => void;
  children: ComponentChildren;
}

export function DecisionForm({
  title,
  confirm,
  problem,
  deciding,
  onSubmit,
  onClose,
  children,
}: Props): VNode {
  const fault = deciding.ending?.text ?? problem ?? deciding.fault;

  function submit(event: Event): void {
    event.preventDefault();
    if (problem === undefined) onSubmit();
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        {children}
        {fault && (
          <Notice tone="danger">
            <Text value={fault} />
          </Notice>
        )}
        <div class="form-actions row">
          <Button onClick={onClose}>Cancel</Button>
          <Button
            type="submit"
            variant="primary"
            shortcut="Ctrl ↵"
            disabled={!deciding.isReady || problem !== undefined}
          >
            {confirm}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function Tick({
  checked,
  onChange,
  children,
}: {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ComponentChildren;
}): VNode {
  return (
    <label class="choice">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>{children}</span>
    </label>
  );
}
