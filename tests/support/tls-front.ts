// What stands before a secured Temporal: TLS, perhaps client certificates, perhaps an API key.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

export const SERVER_NAME = 'temporal.test';

/** Makes an authority in `folder`, and a server's and a client's certificate that it has signed. */
export function createCertificates(folder: string, name: string) {
  const issue = (holder: string, extensions: string[], signer?: { cert: string; key: string }) => {
    const [cert, key] = [join(folder, `${name}-${holder}.pem`), join(folder, `${name}-${holder}.key`)];
    const args = [
      'req -x509 -nodes -days 2 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' '),
      ['-subj', `/CN=${name} ${holder}`, '-out', cert, '-keyout', key],
      extensions.flatMap((extension) => ['-addext', extension]),
      signer ? ['-CA', signer.cert, '-CAkey', signer.key] : [],
    ];
    execFileSync('openssl', args.flat(), { stdio: 'pipe' });
    return { cert, key };
  };
  const authority = issue('authority', ['basicConstraints=critical,CA:true']);
  return {
    authority: authority.cert,
    server: issue('server', [`subjectAltName=DNS:${SERVER_NAME},DNS:localhost`], authority),
    client: issue('client', ['extendedKeyUsage=clientAuth'], authority),
  };
}

export interface FrontOptions {
  upstream: string;
  certificates: ReturnType<typeof createCertificates>;
  needsCertificate?: boolean;
  apiKey?: string;
}

export async function startTlsFront({ upstream, certificates, needsCertificate, apiKey }: FrontOptions) {
  const temporal = connect(`http://${upstream}`).on('error', () => temporal.destroy());
  const server = createSecureServer({
    cert: readFileSync(certificates.server.cert),
    key: readFileSync(certificates.server.key),
    ca: readFileSync(certificates.authority),
    requestCert: needsCertificate,
  });
  /** The names of the methods that were let through. */
  const passed = new Set<string>();
  server.on('stream', (caller: ServerHttp2Stream, headers: IncomingHttpHeaders) => {
    caller.on('error', () => caller.destroy());
    if (apiKey && headers.authorization !== `Bearer ${apiKey}`) {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': 16, 'grpc-message': 'wrong key' };
      return caller.respond(refusal, { endStream: true });
    }
    passed.add(headers[':path']!.split('/').at(-1)!);
    const callee = temporal.request({ ...headers, ':scheme': 'http' }).on('error', () => caller.destroy());
    let trailers: IncomingHttpHeaders = {};
    callee.on('trailers', (sent: IncomingHttpHeaders) => (trailers = sent));
    callee.on('response', (response) => {
      if (caller.destroyed) return;
      if ('grpc-status' in response) return caller.respond(response, { endStream: true });
      caller.respond(response, { waitForTrailers: true });
      callee.pipe(caller);
    });
    caller.on('wantTrailers', () => caller.sendTrailers(trailers));
    caller.on('close', () => callee.close()).pipe(callee);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    passed,
    close() {
      temporal.destroy();
      server.close();
    },
  };
}
