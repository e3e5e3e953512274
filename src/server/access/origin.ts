// A page on another site must not reach the API through a visitor's browser, even by pointing its own name here.
import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { cors } from 'hono/cors';
import type { Exposure } from '../../config/exposure.js';
import { Refusal } from '../refusal.js';

export function checkOrigin({ hostNames, origins }: Exposure): MiddlewareHandler {
  const share = cors({
    origin: origins,
    allowHeaders: ['authorization', 'content-type', 'idempotency-key', 'last-event-id'],
    exposeHeaders: ['retry-after'],
    maxAge: 600,
  });
  return (http, next) => {
    const { host, hostname } = new URL(http.req.url);
    // A plain address cannot be rebound: a page that has it as its origin was served from it.
    if (hostname !== 'localhost' && !isIP(hostname.replace(/^\[|]$/g, '')) && !hostNames.includes(hostname)) {
      throw new Refusal(
        'forbidden',
        `This service does not answer to the name ${hostname}. Set HOLDFAST_PUBLIC_URL or HOLDFAST_ALLOWED_HOSTS.`,
      );
    }
    const origin = http.req.header('origin');
    if (origin === undefined || origin === `http://${host}` || origin === `https://${host}`) return next();
    if (origins.includes(origin)) return share(http, next);
    throw new Refusal('forbidden', `Pages from ${origin} may not call this. See HOLDFAST_ALLOWED_ORIGINS.`);
  };
}
