import { HoldfastError } from '../../src/client/index.js';
import { toast } from '../ui/toast.js';
import { api, clientFor, messageOf, token, wasRefused } from './client.js';
import { forgetInEveryTab } from './tab-memory.js';

/** Takes a sign-in code, and keeps only the browser's own token, which expires. */
export async function signInWithCode(code: string): Promise<void> {
  const signedIn = await clientFor(code).auth.signIn();
  wasRefused.set(false);
  token.set(signedIn.token);
}

/** The named token itself is never stored. */
export async function signInWithToken(named: string): Promise<void> {
  if (!/^[!-~]+$/.test(named))
    throw new Error('That is not a token. Paste it alone, with nothing around it.');
  await signInWithCode((await clientFor(named).auth.createCode()).code);
}

export async function signOut(): Promise<void> {
  const client = api();
  token.set(undefined);
  forgetInEveryTab();
  try {
    await client.auth.signOut();
  } catch (error) {
    if (error instanceof HoldfastError && error.status === 401) return;
    toast(
      `This browser has forgotten its token, but the service did not revoke it. ${messageOf(error)}`,
      'warning',
    );
  }
}
