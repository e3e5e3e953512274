// node proxy.mjs FOLDER RULES
// A sandbox's only way out: an HTTP proxy on FOLDER/proxy.sock. It runs outside the sandbox, in the command's
// process group, until its stdin closes with the sandbox's last process.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, request as sendRequest } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { allowsAddress, allowsHost } from './policy.mjs';

/** @typedef {import('node:http').IncomingMessage} Request */
/** @typedef {import('node:net').Socket} Socket */

const rules = JSON.parse(process.argv[3]);
const reported = new Set();

class Refusal extends Error {}

/**
 * Connects to the very addresses that were judged, so a second look-up cannot answer differently.
 * @type {(url: URL, port: number) => Promise<Socket>}
 */
async function dial(url, port) {
  const host = url.hostname.replace(/\.$/, '');
  if (!allowsHost(rules, host, port)) {
    throw new Refusal(
      `${host}:${port} is not an allowed domain. If it is needed, name it in allowed_domains.`,
    );
  }
  const name = host.replace(/^\[|\]$/g, '');
  const found = await lookup(name, { all: true });
  const addresses = found.filter(({ address }) => allowsAddress(rules, host, port, address));
  if (addresses.length === 0) {
    throw new Refusal(
      `${host} leads to the local or private address ${found[0].address}, which is not listed.`,
    );
  }
  const socket = connect({
    host: name,
    port,
    allowHalfOpen: true,
    autoSelectFamily: true,
    lookup: (_name, _options, answer) => answer(null, addresses),
  });
  await once(socket, 'connect');
  return socket;
}

/** @type {(error: Error & { code?: string }) => { status: number, text: string }} */
function explain(error) {
  if (!(error instanceof Refusal)) return { status: 502, text: `sandbox: ${error.message || error.code}\n` };
  const text = `sandbox: ${error.message}\n`;
  // Few clients show the body of a refused CONNECT, so the reason also goes to the command's output.
  if (reported.size < 20 && !reported.has(text)) {
    reported.add(text);
    process.stderr.write(text);
  }
  return { status: 403, text };
}

/** @type {(request: Request, response: import('node:http').ServerResponse) => Promise<void>} */
async function forward(request, response) {
  const url = new URL(request.url);
  if (url.protocol !== 'http:') throw new Error(`use CONNECT for ${url.protocol} addresses.`);
  const socket = await dial(url, Number(url.port || 80));
  response.on('close', () => socket.destroy());
  // The Host header is the judged one: a server that hosts many sites goes by it.
  const headers = { ...withoutHopHeaders(request.headers), host: url.host };
  const path = url.pathname + url.search;
  const onward = sendRequest({ createConnection: () => socket, method: request.method, path, headers });
  request.pipe(onward);
  const [answer] = await once(onward, 'response');
  onward.on('error', () => response.destroy());
  response.writeHead(answer.statusCode, withoutHopHeaders(answer.headers));
  pipeline(answer, response, () => socket.destroy());
}

/** @type {(headers: Request['headers']) => Request['headers']} */
function withoutHopHeaders(headers) {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !/^(connection|keep-alive|upgrade|proxy-.*)$/.test(name)),
  );
}

/** @type {(request: Request, client: Socket, head: Buffer) => Promise<void>} */
async function tunnel(request, client, head) {
  const port = Number(/:(\d+)$/.exec(request.url)?.[1] ?? 443);
  const socket = await dial(new URL(`http://${request.url}`), port);
  socket.on('error', () => client.destroy());
  client.on('close', () => socket.end());
  client.write('HTTP/1.1 200 Connection established\r\n\r\n');
  socket.write(head);
  client.pipe(socket).pipe(client);
}

// The command's own deadline is the only limit on a slow upload.
const server = createServer({ requestTimeout: 0 }, (request, response) => {
  forward(request, response).catch((error) => {
    const { status, text } = explain(error);
    if (response.headersSent) response.destroy();
    else response.writeHead(status, { 'content-type': 'text/plain' }).end(text);
  });
});

server.on('connect', (request, client, head) => {
  client.on('error', () => client.destroy());
  tunnel(request, client, head).catch((error) => {
    const { status, text } = explain(error);
    client.end(`HTTP/1.1 ${status} Refused\r\ncontent-length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
  });
});

// A socket's path may be only about a hundred bytes long, so it is given from its own folder.
process.chdir(process.argv[2]);
server.listen('proxy.sock');
process.stdin.on('close', () => process.exit()).resume();
