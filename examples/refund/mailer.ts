// Stands in for your mailer: it takes Holdfast's webhooks, and keeps a letter for each link in them.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import type { HoldfastClient, LinkView } from '../../src/client/index.js';

interface Notification {
  type: string;
  data: { summary: string; stillNeeded?: string; links?: LinkView[] };
}

export interface Mailer {
  /** Waits for this person's letter of this type, prints it, and returns its link. */
  read(approver: string, type: string): Promise<string>;
  close(): void;
}

export async function startMailer(client: HoldfastClient): Promise<Mailer> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { secret } = await client.webhooks.add({ url, group: 'finance', links: true });

  const received: Notification[] = [];
  const arrivals = new EventEmitter();
  server.on('request', (request, response) => {
    buffer(request)
      .then((body) => {
        received.push(
          new Webhook(secret).verify(body, request.headers as Record<string, string>) as Notification,
        );
        response.end();
        arrivals.emit('letter');
      })
      .catch(() => response.writeHead(400).end());
  });

  return {
    close: () => server.close().closeAllConnections(),
    async read(approver, type) {
      for (;;) {
        const data = received.find((it) => it.type === type)?.data;
        const link = data?.links?.find((it) => it.approver === approver);
        if (data && link) {
          console.log(`Mail to ${approver} (${type}): ${data.summary}. Still needed: ${data.stillNeeded}.`);
          return link.url;
        }
        await once(arrivals, 'letter');
      }
    },
  };
}
