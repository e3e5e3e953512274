import type { HttpBindings } from '@hono/node-server';
import type { Context, MiddlewareHandler } from 'hono';
import type { Exposure } from '../../config/exposure.js';
import { Refusal } from '../refusal.js';
import type { Api } from '../route.js';
import { LOCAL, type Caller } from './caller.js';
import { fixedTokens, identify } from './identify.js';
import { watchLapses } from './lapses.js';
import { Throttle } from './throttle.js';

declare module 'hono' {
  interface ContextVariableMap {
    caller: Caller;
  }
}

export function bearerOf(http: Context): string | undefined {
  return /^Bearer +(\S+)$/i.exec(http.req.header('authorization') ?? '')?.[1];
}

/** Refuses a request without a good token, and names the caller of any other. */
export function authenticate(api: Api, homeToken: string, exposure: Exposure): MiddlewareHandler {
  const fixed = fixedTokens(homeToken, exposure.bootstrapToken);
  const throttle = new Throttle(api.tuning, exposure.proxies, fixed);
  const cutWhenLapsed = watchLapses(api.store, fixed);
  return async (http, next) => {
    const token = bearerOf(http);
    const look = (): Promise<Caller | undefined> => identify(api.store, fixed, token ?? '');
    const caller = token && (await throttle.admit(http, token, look));
    if (!caller) {
      const message = token
        ? 'The token is unknown, revoked or expired.'
        : 'Send the token in the header "Authorization: Bearer TOKEN".';
      throw new Refusal('unauthorized', message, { 'www-authenticate': 'Bearer' });
    }
    http.set('caller', caller);
    const { outgoing } = http.env as HttpBindings;
    const mayLapse = caller.signIn ? caller.signIn.kind === 'browser' : caller.name !== LOCAL;
    if (mayLapse) cutWhenLapsed(outgoing, caller, look);
    await next();
  };
}
