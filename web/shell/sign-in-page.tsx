import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useAction } from '../data/action.js';
import { useCell } from '../data/cell.js';
import { messageOf, wasRefused } from '../data/client.js';
import { signInWithToken } from '../data/sign-in.js';
import { Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Icon } from '../ui/icon.js';
import { Toasts } from '../ui/toast.js';

/** The address is left as it is, so the person lands where they were going. */
export function SignInPage({ linkFault }: { linkFault?: string }): VNode {
  const [pasted, setPasted] = useState('');
  const [fault, setFault] = useState<string>();
  const action = useAction((error) => setFault(messageOf(error)));
  const ended = useCell(wasRefused) ? 'Your sign-in has expired or was revoked.' : undefined;
  const problem = fault ?? linkFault ?? ended;
  useEffect(() => void (document.title = 'Sign in · Holdfast'), []);

  function submit(event: Event): void {
    event.preventDefault();
    action.run(() => signInWithToken(pasted.trim()));
  }

  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <div class="brand">
          <Icon name="anchor" />
          <h1>Sign in to Holdfast</h1>
        </div>
        <p class="muted">
          Run <code>holdfast ui</code> in a terminal, or paste a token of your own.
        </p>
        {problem && <Notice tone="danger">{problem}</Notice>}
        <label class="field">
          Token
          <input
            type="password"
            autocomplete="current-password"
            required
            autofocus
            value={pasted}
            onInput={(event) => setPasted(event.currentTarget.value)}
          />
        </label>
        <Button type="submit" variant="primary" disabled={action.busy}>
          Sign in
        </Button>
        <p class="muted small">
          An operator makes one with <code>holdfast tokens create</code>.
        </p>
      </form>
      <Toasts />
    </main>
  );
}
