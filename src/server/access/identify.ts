// From a bearer token to its caller. Nothing is cached, so a revocation holds at once on every replica.
import { fromJson } from '../../store/json.js';
import type { Store } from '../../store/store.js';
import { findSignIn, findToken, updateToken } from '../../store/tokens.js';
import { digest } from '../../text/ids.js';
import { BOOTSTRAP, LOCAL, type Caller } from './caller.js';

/** The names of the tokens that are not in the store, by hash. Each is an operator. */
export type FixedTokens = ReadonlyMap<string, string>;

export const NOTE_USE_EVERY_MS = 60_000;

export function fixedTokens(homeToken: string, bootstrap?: string): FixedTokens {
  const tokens = new Map([[digest(homeToken), LOCAL]]);
  return bootstrap === undefined ? tokens : tokens.set(digest(bootstrap), BOOTSTRAP);
}

/** Undefined if the token is unknown, revoked or expired. Only hashes are compared, so timing leaks nothing. */
export async function identify(store: Store, fixed: FixedTokens, token: string): Promise<Caller | undefined> {
  const hash = digest(token);
  const named = await findNamed(store, fixed, hash);
  if (named) return named;
  const signIn = await findSignIn(store.db, hash);
  if (!signIn || signIn.expiresAt <= Date.now()) return undefined;
  const parent = await findNamed(store, fixed, signIn.parentHash);
  return parent && { ...parent, signIn };
}

export async function findNamed(store: Store, fixed: FixedTokens, hash: string): Promise<Caller | undefined> {
  const fixedName = fixed.get(hash);
  if (fixedName) return { name: fixedName, role: 'operator', mayApprove: true, groups: [], hash };
  const token = await findToken(store.db, hash);
  const now = Date.now();
  if (!token || (token.expiresAt ?? Infinity) <= now) return undefined;
  if (now - (token.lastUsedAt ?? 0) > NOTE_USE_EVERY_MS) {
    await store.write(async (tx) => {
      tx.maySyncLater = true;
      await updateToken(tx, hash, { lastUsedAt: now });
    });
  }
  const { name, role, mayApprove, expiresAt } = token;
  const isAgent = role === 'operator' && !mayApprove;
  // By its hash, so that a later token with the same name inherits nothing.
  const agent = isAgent
    ? { owner: hash, confinement: { token: name, folders: fromJson(token.folders) } }
    : undefined;
  const groups = fromJson(token.groups) ?? [];
  return { name, role, mayApprove: mayApprove === 1, groups, agent, hash, expiresAt: expiresAt ?? undefined };
}
