// The web console's files. They hold no data, so they need no token.
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Context, Hono } from 'hono';
import { compress } from 'hono/compress';
import { secureHeaders } from 'hono/secure-headers';
import { builtFile } from '../config/installation.js';
import { NotFoundError } from '../store/errors.js';

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

const guard = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    // With no policy allowed, the browser refuses to turn any string into markup or code.
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: ["'none'"],
  },
  xFrameOptions: 'DENY',
  permissionsPolicy: { camera: [], microphone: [], geolocation: [] },
  // That is for whatever ends TLS to say, since it binds the whole domain.
  strictTransportSecurity: false,
});

export function serveConsole(app: Pick<Hono, 'get'>): void {
  app.get('/', guard, (http) => sendFile(http, 'index.html', 'no-cache'));
  // An asset's name changes with its content.
  app.get('/assets/:name{[\\w-]+\\.\\w+}', guard, compress(), (http) =>
    sendFile(http, `assets/${http.req.param('name')}`, 'public, max-age=31536000, immutable'),
  );
}

async function sendFile(http: Context, name: string, caching: string): Promise<Response> {
  const content = await readFile(builtFile(`web/${name}`), 'utf8').catch((error: NodeJS.ErrnoException) => {
    const isAbsent = error.code === 'ENOENT' || error.code === 'ENAMETOOLONG';
    throw isAbsent ? new NotFoundError(`The console has no file ${name}.`) : error;
  });
  const type = TYPES[extname(name)] ?? 'text/plain';
  return http.body(content, 200, { 'content-type': type, 'cache-control': caching });
}
