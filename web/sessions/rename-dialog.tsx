import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SessionView } from '../../src/client/index.js';
import { FormDialog } from '../ui/form-dialog.js';

interface Props {
  session: SessionView;
  onRenamed: () => void;
  onClose: () => void;
}

export function RenameDialog({ session, onRenamed, onClose }: Props): VNode {
  const [title, setTitle] = useState(session.title ?? '');
  return (
    <FormDialog
      title="Rename the session"
      submit="Rename"
      onClose={onClose}
      onSubmit={async (client) => {
        await client.sessions.rename(session.id, title);
        onRenamed();
        onClose();
      }}
    >
      <label class="field">
        Title
        <input
          required
          autofocus
          maxLength={200}
          value={title}
          onInput={({ currentTarget }) => setTitle(currentTarget.value)}
        />
      </label>
    </FormDialog>
  );
}
