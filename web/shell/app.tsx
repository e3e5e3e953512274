import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { useCell } from '../data/cell.js';
import { messageOf, token } from '../data/client.js';
import { followEvents } from '../data/events.js';
import { Identity } from '../data/identity.js';
import { useResource } from '../data/resource.js';
import { signInWithCode } from '../data/sign-in.js';
import { claimTab } from '../data/tab-memory.js';
import { Failure, Loading } from '../ui/states.js';
import { setQuery } from './query.js';
import { useRoute } from './route.js';
import { SignInPage } from './sign-in-page.js';
import { Workspace } from './workspace.js';

type Link = { state: 'none' | 'exchanging' } | { state: 'failed'; fault: string };

export function App(): VNode {
  const secret = useCell(token);
  const link = useSignInLink();
  if (link.state === 'exchanging')
    return (
      <main class="sign-in">
        <Loading />
      </main>
    );
  if (secret !== undefined) return <SignedIn key={secret} />;
  return <SignInPage linkFault={link.state === 'failed' ? link.fault : undefined} />;
}

/** Takes the code of `#/inbox?code=…` out of the address and the history, and signs in with it. */
function useSignInLink(): Link {
  const code = useRoute().query.get('code');
  const [link, setLink] = useState<Link>({ state: 'none' });
  useLayoutEffect(() => token.watch(() => setLink({ state: 'none' })), []);
  useLayoutEffect(() => {
    if (code === null) return;
    setLink({ state: 'exchanging' });
    setQuery({ code: undefined });
    signInWithCode(code).catch((error: unknown) =>
      setLink({ state: 'failed', fault: `This link did not sign you in. ${messageOf(error)}` }),
    );
  }, [code]);
  return code === null ? link : { state: 'exchanging' };
}

function SignedIn(): VNode {
  useEffect(followEvents, []);
  const me = useResource(async (client) => {
    const found = await client.auth.me();
    claimTab(found.name);
    return found;
  }, []);
  if (me.state === 'ready')
    return (
      <Identity.Provider value={me.value}>
        <Workspace />
      </Identity.Provider>
    );
  return (
    <main class="sign-in">
      {me.state === 'failed' ? <Failure error={me.error} retry={me.reload} /> : <Loading />}
    </main>
  );
}
