import { z } from 'zod';
import { onlyGroups } from '../../approvals/deciders.js';
import { installedVersion } from '../../config/installation.js';
import {
  meView,
  newTokenView,
  signInCodeView,
  signInView,
  tokenRequest,
  tokenView,
  type TokenView,
} from '../../contract/access.js';
import { name, next, page, paged } from '../../contract/basics.js';
import { configuredCluster } from '../../engine/cluster.js';
import { readyRecord } from '../../processes/records.js';
import { audit } from '../../store/audit.js';
import { fromJson } from '../../store/json.js';
import { tokensPage } from '../../store/lists.js';
import type { Token } from '../../store/tables/tokens.js';
import { addSignIn, createToken, endSignIn, revokeToken } from '../access/tokens.js';
import { Refusal } from '../refusal.js';
import { route, type Api, type Route } from '../route.js';
import { isoTime, isoTimeIfAny } from '../views.js';

export const accessRoutes: Route[] = [
  route({
    id: 'getMe',
    method: 'GET',
    path: '/v1/me',
    summary: "Get the token's name and role",
    agents: 'open',
    forGroups: true,
    response: meView,
    handle: async (api, { caller: { name, role, mayApprove, groups, agent } }) => ({
      name,
      role,
      mayApprove,
      groups: groups.length > 0 ? groups : undefined,
      version: installedVersion(),
      temporalUi: agent || onlyGroups({ role, groups }) ? undefined : await temporalUi(api),
    }),
  }),
  route({
    id: 'createSignInCode',
    method: 'POST',
    path: '/v1/sign-in-codes',
    summary: 'Get a code with which a browser can sign in once, within a minute',
    role: 'viewer',
    forGroups: true,
    response: signInCodeView,
    async handle({ store }, { caller }) {
      // Otherwise a browser's token could renew itself for ever.
      if (caller.signIn) throw new Refusal('forbidden', 'Only a named token can sign a browser in.');
      const { secret, expiresAt } = await store.write((tx) => addSignIn(tx, 'code', caller));
      return { code: secret, expiresAt: isoTime(expiresAt) };
    },
  }),
  route({
    id: 'signIn',
    method: 'POST',
    path: '/v1/sign-in',
    summary: "Exchange a sign-in code, sent as the bearer token, for a browser's token",
    role: 'viewer',
    takesCode: true,
    forGroups: true,
    response: signInView,
    handle: ({ store }, { caller }) =>
      store.write(async (tx) => {
        if (caller.signIn) await endSignIn(tx, caller.signIn);
        const { secret, expiresAt } = await addSignIn(tx, 'browser', caller);
        await audit(tx, { action: 'token.signed_in', by: caller.name, subject: caller.name });
        return { token: secret, name: caller.name, role: caller.role, expiresAt: isoTime(expiresAt) };
      }),
  }),
  route({
    id: 'signOut',
    method: 'POST',
    path: '/v1/sign-out',
    summary: "End the browser's token that is sent. A named token stays as it is",
    agents: 'open',
    role: 'viewer',
    forGroups: true,
    response: z.object({ signedOut: z.boolean() }),
    async handle({ store }, { caller: { signIn } }) {
      if (signIn) await store.write((tx) => endSignIn(tx, signIn));
      return { signedOut: signIn !== undefined };
    },
  }),
  route({
    id: 'listTokens',
    method: 'GET',
    path: '/v1/tokens',
    summary: 'List the named tokens',
    role: 'operator',
    query: z.object(page),
    response: z.object({ tokens: z.array(tokenView), next }),
    async handle({ store: { db } }, { query: { limit, after } }) {
      const { rows, ...more } = paged(await tokensPage(db, { limit, after }), limit, (row) => row.name);
      return { tokens: rows.map(viewToken), ...more };
    },
  }),
  route({
    id: 'createToken',
    method: 'POST',
    path: '/v1/tokens',
    summary: 'Make a named token',
    body: tokenRequest,
    response: newTokenView,
    async handle({ store }, { body, caller }) {
      const [token, secret] = await store.write((tx) => createToken(tx, body, caller));
      return { ...viewToken(token), token: secret };
    },
  }),
  route({
    id: 'revokeToken',
    method: 'DELETE',
    path: '/v1/tokens/:name',
    summary: 'Revoke a token, with its browsers and its open streams',
    params: z.object({ name }),
    response: tokenView,
    handle: async ({ store }, { params, caller }) =>
      viewToken(await store.write((tx) => revokeToken(tx, params.name, caller))),
  }),
];

function viewToken(token: Token): TokenView {
  return {
    name: token.name,
    role: token.role,
    mayApprove: token.mayApprove === 1,
    folders: fromJson(token.folders),
    groups: fromJson(token.groups),
    createdBy: token.createdBy,
    createdAt: isoTime(token.createdAt),
    expiresAt: isoTimeIfAny(token.expiresAt),
    lastUsedAt: isoTimeIfAny(token.lastUsedAt),
  };
}

async function temporalUi({ home, env }: Api): Promise<string | undefined> {
  const base = (env.HOLDFAST_TEMPORAL_UI_URL || readyRecord(home, 'engine')?.url)?.replace(/\/+$/, '');
  if (base === undefined || base.includes('/namespaces/')) return base;
  const namespace = (await configuredCluster(env))?.namespace ?? 'default';
  return `${base}/namespaces/${encodeURIComponent(namespace)}`;
}
