import type { VNode } from 'preact';
import type { SessionDetail } from '../../src/client/index.js';
import { useAction } from '../data/action.js';
import { setDraft, useDraft } from '../data/draft.js';
import { Button } from '../ui/button.js';
import { toast } from '../ui/toast.js';
import { hasOpenTurn } from './status.js';

/** Puts a text in a session's composer, for the person to edit and send. */
export function draftMessage(session: string, text: string): void {
  setDraft(`message ${session}`, text);
}

export function Composer({ session, onSent }: { session: SessionDetail; onSent: () => void }): VNode {
  const { id } = session;
  const [text, setText] = useDraft(`message ${id}`, '');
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
        placeholder={hasOpenTurn(session) ? 'Send a message for its next step' : 'Send a message'}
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
