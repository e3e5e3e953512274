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
  /** It decides the whole group, so it does not need the open request to wait still. */
  isForAll?: boolean;
  /** What the person must see first has not come yet. */
  isLoading?: boolean;
  onSubmit: () => void;
  children: ComponentChildren;
}

export function DecisionForm({
  title,
  confirm,
  problem,
  isForAll,
  isLoading,
  deciding,
  onSubmit,
  onClose,
  children,
}: Props): VNode {
  const { ending } = deciding;
  const fault = (isForAll ? undefined : ending?.text) ?? problem ?? deciding.fault;
  const canSend =
    (isForAll ? deciding.isReadyForAll : deciding.isReady) && problem === undefined && !isLoading;

  function submit(event: Event): void {
    event.preventDefault();
    if (canSend) onSubmit();
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        {children}
        {isForAll && ending && (
          <Notice tone="warning">
            <Text value={`The open request no longer waits. ${ending.text}`} />
            <p>You can still decide the rest.</p>
          </Notice>
        )}
        {fault && (
          <Notice tone="danger">
            <Text value={fault} />
          </Notice>
        )}
        <div class="form-actions row">
          <Sending deciding={deciding} />
          <Button onClick={onClose}>{deciding.isSending ? 'Close' : 'Cancel'}</Button>
          <Button type="submit" variant="primary" shortcut="Ctrl ↵" disabled={!canSend}>
            {confirm}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function Sending({ deciding }: { deciding: Deciding }): VNode | null {
  return deciding.isSending ? (
    <span class="muted" role="status">
      Sending…
    </span>
  ) : null;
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
