import { timingSafeEqual } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import { Hono, type Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { HoldfastClient } from '../client/index.js';
import { InputError } from '../config/input-error.js';
import { tooLarge } from '../config/json-text.js';
import { ConflictError, NotFoundError } from '../store/errors.js';
import { digest } from '../store/ids.js';
import type { Api } from './route.js';
import { ROUTES } from './routes/index.js';

/** A request carries the submitter's environment and flags beside the calls that the limit is stated for. */
const ENVELOPE_BYTES = 1024 * 1024;

export function createApp(api: Api, token: string): Hono {
  const app = new Hono();
  const expected = Buffer.from(digest(`Bearer ${token}`));
  app.get('/healthz', (http) => http.json({ status: 'ok' }));
  app.use(async (http, next) => {
    if (timingSafeEqual(Buffer.from(digest(http.req.header('authorization') ?? '')), expected)) return next();
    return refusal(http, 401, 'unauthorized', 'Send the token in the header "Authorization: Bearer TOKEN".');
  });
  for (const route of ROUTES) {
    const { maxBytes: maxRequestBytes = api.tuning.maxRequestBytes } = route;
    const limit = bodyLimit({
      maxSize: maxRequestBytes + ENVELOPE_BYTES,
      onError: (http) =>
        refusal(http, 413, 'too_large', tooLarge('The request', { ...api.tuning, maxRequestBytes })),
    });
    app.on(route.method, route.path, limit, (http) => route.serve(api, http));
  }
  app.all('/mcp', async (http) => {
    const { serveMcp } = await import('./mcp/http.js');
    const url = `http://127.0.0.1:${(http.env as HttpBindings).incoming.socket.localPort}`;
    return serveMcp(api, new HoldfastClient({ url, token }), http.req.raw);
  });
  app.notFound((http) =>
    refusal(http, 404, 'not_found', `There is no route ${http.req.method} ${http.req.path}.`),
  );
  app.onError((error, http) => {
    if (error instanceof NotFoundError) return refusal(http, 404, 'not_found', error.message);
    if (error instanceof ConflictError) return refusal(http, 409, 'conflict', error.message);
    if (error instanceof InputError) return refusal(http, 400, 'invalid_request', error.message);
    api.log.error({ err: error, path: http.req.path }, 'a request failed');
    return refusal(http, 500, 'internal', `The service failed: ${error.message}`);
  });
  return app;
}

function refusal(http: Context, status: ContentfulStatusCode, code: string, message: string): Response {
  return http.json({ error: { code, message } }, status);
}
