import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HoldfastClient } from '../../src/client/index.js';
import { useAction } from '../data/action.js';
import { messageOf } from '../data/client.js';
import { Notice } from './badge.js';
import { Button } from './button.js';
import { Dialog } from './dialog.js';
import { Prose } from './text.js';

interface Props {
  title: string;
  submit: string;
  disabled?: boolean;
  onSubmit: (client: HoldfastClient, form: HTMLFormElement) => Promise<void>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A refusal is shown in the form, which keeps what was typed. A toast would be out of reach, behind the dialog. */
export function FormDialog({ title, submit, disabled, onSubmit, onClose, children }: Props): VNode {
  const [refusal, setRefusal] = useState<string>();
  const { busy, run } = useAction((error) => setRefusal(messageOf(error)));
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (disabled) return;
          setRefusal(undefined);
          run((client) => onSubmit(client, event.currentTarget));
        }}
      >
        {children}
        {refusal !== undefined && (
          <Notice tone="danger">
            <Prose value={refusal} lenient />
          </Notice>
        )}
        <div>
          <Button type="submit" variant="primary" disabled={busy || disabled}>
            {submit}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
