// The change feed's channel on PostgreSQL. NOTIFY is sent after the commit and not inside it, because a transaction
// that notifies holds a lock of the whole server until its commit is on disk, so that no two could share a sync.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Channel, Receiver } from '../change-feed.js';
import { Connection, type Limits } from './connection.js';

const CHANNEL = 'holdfast_events';
const RECONNECT_MS = 250;
/** What is committed during this pause after one NOTIFY shares the next. */
const GAP_MS = 5;
/** A payload must be under 8,000 bytes, and a topic is under 40. */
const WORDS_IN_PAYLOAD = 190;
const LAST_SEND_MS = 1000;

/** It has one connection, from the first use on. */
export function postgresChannel(url: string, limits: Limits): Channel {
  const unsent = new Set<string>();
  let opening: Promise<Connection> | undefined;
  let sending: Promise<void> | undefined;
  let isClosed = false;

  function connect(): Promise<Connection> {
    if (isClosed) return Promise.reject(new Error('The store is closed'));
    if (opening) return opening;
    opening = Connection.open(url, limits);
    const forget = (): void => (opening = undefined);
    opening.then(({ ended }) => ended).then(forget, forget);
    return opening;
  }

  async function sendUnsent(sender: string): Promise<void> {
    const words = [...unsent];
    unsent.clear();
    const payloads: string[] = [];
    while (words.length > 0) payloads.push([sender, ...words.splice(0, WORDS_IN_PAYLOAD)].join(' '));
    const connection = await connect();
    await connection.query('select pg_notify($1, payload) from unnest($2::text[]) payload', [
      CHANNEL,
      payloads,
    ]);
  }

  async function keepSending(sender: string): Promise<void> {
    while (unsent.size > 0) {
      // The receivers' fallback covers for what cannot be sent.
      const [{ status }] = await Promise.allSettled([sendUnsent(sender)]);
      await sleep(status === 'fulfilled' ? GAP_MS : RECONNECT_MS);
    }
    sending = undefined;
  }

  async function hear(receiver: Receiver): Promise<void> {
    const connection = await connect();
    try {
      connection.client.on('notification', ({ payload = '' }) => {
        const [sender = '', ...words] = payload.split(' ');
        receiver.onMessage(sender, words);
      });
      await connection.query(`listen ${CHANNEL}`);
      receiver.onGap(); // For whatever was committed while nobody listened.
      await connection.ended;
    } finally {
      await connection.close();
    }
  }

  async function keepHearing(receiver: Receiver): Promise<void> {
    while (!isClosed) {
      // The fallback covers for it meanwhile, and the readers' own queries report what is wrong.
      await Promise.allSettled([hear(receiver)]);
      await sleep(RECONNECT_MS, undefined, { ref: false });
    }
  }

  return {
    send(sender, words) {
      for (const word of words) unsent.add(word);
      if (unsent.size > 0) sending ??= keepSending(sender);
    },
    receive: (receiver) => void keepHearing(receiver),
    async close() {
      // A command that writes once and exits has its waiters too.
      await Promise.race([sending, sleep(LAST_SEND_MS, undefined, { ref: false })]);
      isClosed = true;
      void Promise.allSettled([opening?.then((connection) => connection.close())]);
    },
  };
}
