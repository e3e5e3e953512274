import type { HttpBindings } from '@hono/node-server';
import { Hono, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HoldfastClient } from '../client/index.js';
import { readExposure } from '../config/exposure.js';
import { tooLarge } from '../config/json-text.js';
import { authenticate, bearerOf } from './access/authenticate.js';
import { authorize } from './access/caller.js';
import { checkOrigin } from './access/origin.js';
import { requireOwn } from './access/ownership.js';
import { serveLinks } from './channels/links.js';
import { serveSlack } from './channels/slack.js';
import { localUrl } from './listen.js';
import { openApiDocument } from './openapi/document.js';
import { serveConsole } from './console.js';
import { asRefusal, Refusal, refuse } from './refusal.js';
import type { Api, Route } from './route.js';
import { ROUTES } from './routes/index.js';

/** A request carries the submitter's environment and flags beside the calls that the limit is stated for. */
const ENVELOPE_BYTES = 1024 * 1024;

/** A request passes these from top to bottom. */
export function createApp(api: Api, homeToken: string): Hono {
  const app = new Hono();
  const exposure = readExposure(api.env);

  // Probes. They need no token, and may come under any host name.
  app.get('/healthz', (http) => http.json({ status: 'ok' }));
  app.get('/readyz', async (http) => {
    const readiness = await api.telemetry.readiness();
    return http.json(readiness, readiness.status === 'ready' ? 200 : 503);
  });

  // Each request to these carries its own proof, and gains nothing from the browser that it comes through.
  // A link's page sends no referrer, so its form arrives with `Origin: null`, which the next check would refuse.
  serveLinks(app, api);
  serveSlack(app, api);

  app.use(checkOrigin(exposure));

  // What else needs no token.
  serveConsole(app);
  let description: object | undefined;
  app.get('/openapi.json', (http) => http.json((description ??= openApiDocument(ROUTES))));

  app.use(authenticate(api, homeToken, exposure));
  for (const route of ROUTES)
    app.on(route.method, route.path, admit(api, route), (http) => route.serve(api, http));
  app.all('/mcp', async (http) => {
    const caller = http.get('caller');
    authorize(caller, { role: 'operator', agents: 'scoped' });
    const { serveMcp } = await import('./mcp/http.js');
    // It calls the other routes with the caller's own token, so it can do nothing that the caller cannot.
    const { localAddress = '', localPort = 0 } = (http.env as HttpBindings).incoming.socket;
    const url = localUrl(localAddress, localPort);
    return serveMcp(api, caller, new HoldfastClient({ url, token: bearerOf(http) ?? '' }), http.req.raw);
  });

  app.notFound((http) =>
    refuse(http, new Refusal('not_found', `There is no route ${http.req.method} ${http.req.path}.`)),
  );
  app.onError((error, http) => {
    const refusal = asRefusal(error);
    if (!refusal) api.log.error({ err: error, path: http.req.path }, 'a request failed');
    return refuse(http, refusal ?? new Refusal('internal', `The service failed: ${error.message}`));
  });
  return app;
}

/** The role is checked first, so that no body is read from someone who may not send it. */
function admit(api: Api, route: Route): MiddlewareHandler {
  const { maxBytes: maxRequestBytes = api.tuning.maxRequestBytes } = route;
  const maxSize = maxRequestBytes + ENVELOPE_BYTES;
  const limit = bodyLimit({
    maxSize,
    onError: (http) =>
      refuse(http, new Refusal('too_large', tooLarge('The request', { ...api.tuning, maxRequestBytes }))),
  });
  const { agents } = route;
  return async (http, next) => {
    const caller = http.get('caller');
    authorize(caller, route);
    if (agents && agents !== 'open' && agents !== 'scoped')
      await requireOwn(api.store.db, caller, agents, http.req.param('id') ?? '');
    // Node holds a body to its stated length. To look at the body itself would turn it into a web stream, which is slow.
    const isSmall =
      Number(http.req.header('content-length')) <= maxSize && !http.req.header('transfer-encoding');
    return route.body && !isSmall ? limit(http, next) : next();
  };
}
