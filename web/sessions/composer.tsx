import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SessionDetail } from '../../src/client/index.js';
import { useAction } from '../data/action.js';
import { Button } from '../ui/button.js';
import { toast } from '../ui/toast.js';

export function Composer({
  session: { id, status },
  onSent,
}: {
  session: SessionDetail;
  onSent: () => void;
}): VNode {
  const [text, setText] = useState('');
  const { busy, run } = useAction();
  const isEmpty = text.trim() === '';
  function send(): void {
    if (isEmpty) return;
    run(async (client) => {
      const { delivery } = await client.sessions.send(id, text);
      // What was typed while it was on its way is kept.
      setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
      if (delivery === 'waiting')
        toast('No model has worked in this session, so the message waits for its next turn.');
      onSent();
    });
  }
  return (
    <form class="composer" onSubmit={(event) => (event.preventDefault(), send())}>
      <textarea
        aria-label="Message"
        rows={1}
        placeholder={status === 'idle' ? 'Send a message' : 'Send a message for its next step'}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
          event.preventDefault();
          send();
        }}
      />
      <Button type="submit" variant="primary" disabled={busy || isEmpty}>
        Send
      </Button>
    </form>
  );
}
