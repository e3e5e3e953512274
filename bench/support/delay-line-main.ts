// The process of a delay line. It has an event loop to itself, so that a busy benchmark adds nothing to the delay.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import type { Order, Traffic } from './delay-line.js';

interface Held {
  since: number;
  deliver(): void;
}

const targetPort = Number(process.argv[2]);
const clients = new Set<Socket>();
/** One line for all connections. The delay is the same for each, so the first is always due first. */
const line: Held[] = [];
let delayMs = 0;
let timer: NodeJS.Timeout | undefined;
let traffic: Traffic = { roundTrips: 0, answers: 0, heldMs: 0, mostConnections: 0 };

/** A timer may fire up to a millisecond early, so the clock decides, and nothing is ever held for less than the delay. */
function deliverDue(): void {
  for (let first = line[0]; first; first = line[0]) {
    const heldMs = performance.now() - first.since;
    if (heldMs < delayMs) {
      timer ??= setTimeout(() => {
        timer = undefined;
        deliverDue();
      }, delayMs - heldMs);
      return;
    }
    line.shift();
    traffic.answers += 1;
    traffic.heldMs += heldMs;
    first.deliver();
  }
}

function hold(deliver: () => void): void {
  line.push({ since: performance.now(), deliver });
  deliverDue();
}

/** Requests pass at once and answers bear the whole delay, which takes one timer a round trip and not two. */
function relay(client: Socket): void {
  const server = connect({ host: '127.0.0.1', port: targetPort, noDelay: true });
  let wasAnswered = true;
  clients.add(client);
  traffic.mostConnections = Math.max(traffic.mostConnections, clients.size);
  client.on('data', (chunk) => {
    if (wasAnswered) traffic.roundTrips += 1;
    wasAnswered = false;
    server.write(chunk);
    deliverDue();
  });
  server.on('data', (chunk) =>
    hold(() => {
      wasAnswered = true;
      client.write(chunk);
    }),
  );
  client.on('close', () => {
    clients.delete(client);
    server.end();
  });
  server.on('close', () => hold(() => client.end()));
  for (const socket of [client, server]) socket.on('error', () => socket.destroy());
}

process.on('message', (order: Order) => {
  delayMs = order.delayMs ?? delayMs;
  for (const client of clients) if (Math.random() < (order.cutShare ?? 0)) client.resetAndDestroy();
  process.send?.(traffic);
  traffic = { roundTrips: 0, answers: 0, heldMs: 0, mostConnections: clients.size };
});
process.on('disconnect', () => process.exit());

const listener = createServer({ noDelay: true }, relay);
await once(listener.listen(0, '127.0.0.1'), 'listening');
process.send?.((listener.address() as AddressInfo).port);
