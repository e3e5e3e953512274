// Every API and worker runs one of these, and the store decides which of them sends what. Without a webhook it
// sleeps until it is triggered: it has no timer and does not listen to the event log.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from '../runtime/service.js';
import { pruneDeliveries, timeUntilDue } from '../store/deliveries.js';
import { lastEventId } from '../store/events.js';
import { lastSyncedEventId } from '../store/synced-events.js';
import { topic } from '../store/topics.js';
import { listWebhooks, type Webhook } from '../store/webhooks.js';
import { collect } from './collect.js';
import { deliverNext, type Timing } from './deliver.js';

/** However fast the log grows, it is read no more often than this. */
const GAP_MS = 200;
const AFTER_FAILURE_MS = 2000;
const PRUNE_EVERY_MS = 3_600_000;
const LAST_ATTEMPTS_MS = 1000;

export interface Notifier {
  /** Looks whether there are webhooks, and whether anything is due. */
  trigger(): void;
  /** Gives the attempts that are under way a moment to end. */
  stop(): Promise<void>;
}

export function startNotifier(service: Pick<Service, 'store' | 'log'>, timing: Timing): Notifier {
  const { store, log } = service;
  /** How far this process has read the log for each webhook. */
  let cursors = new Map<string, number>();
  /** One sender for each webhook, so that a dead receiver delays only itself. */
  const senders = new Map<string, Promise<void>>();
  let wanted: 'nothing' | 'if there are new events' | 'a look' = 'nothing';
  let [isStopped, seen, prunedAt] = [false, -1, 0];
  let running: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let stopListening: (() => void) | undefined;

  function want(what: Exclude<typeof wanted, 'nothing'>): void {
    if (wanted !== 'a look') wanted = what;
    if (!isStopped) running ??= run();
  }
  const trigger = (): void => want('a look');

  async function run(): Promise<void> {
    while (wanted !== 'nothing' && !isStopped) {
      const isForced = wanted === 'a look';
      wanted = 'nothing';
      try {
        if (isForced || (await lastEventId(store.db)) !== seen) await look();
      } catch (error) {
        await recover(error);
        wanted = 'a look';
      }
      await sleep(GAP_MS, undefined, { ref: false });
    }
    running = undefined;
  }

  async function look(): Promise<void> {
    const all = await listWebhooks(store.db);
    if (all.length > 0 && Date.now() - prunedAt > PRUNE_EVERY_MS) {
      await store.write(pruneDeliveries);
      prunedAt = Date.now();
    }
    const webhooks = all.filter(({ status }) => status === 'active');
    if (webhooks.length === 0 || isStopped) return rest();
    stopListening ??= store.changeFeed.listen([topic('event')], () => want('if there are new events'));
    const last = await lastSyncedEventId(store);
    const read = new Map<string, number>();
    let soonest = PRUNE_EVERY_MS;
    for (const webhook of webhooks) {
      const from = cursors.get(webhook.id) ?? 0;
      read.set(webhook.id, await collect(store, webhook, { from, last, graceMs: timing.webhookGraceMs }));
      const wait = await timeUntilDue(store.db, webhook);
      if (wait > 0) soonest = Math.min(soonest, wait);
      else if (!senders.has(webhook.id)) senders.set(webhook.id, sendAll(webhook));
    }
    [cursors, seen] = [read, last];
    clearTimeout(timer);
    timer = setTimeout(trigger, soonest).unref();
  }

  async function sendAll({ id }: Webhook): Promise<void> {
    try {
      for (let more = true; more && !isStopped;) more = await deliverNext(service, id, timing);
    } catch (error) {
      await recover(error);
    }
    // Yields once, so that `look` has added this sender to `senders` before it is deleted.
    await Promise.resolve();
    senders.delete(id);
    trigger();
  }

  async function recover(error: unknown): Promise<void> {
    if (isStopped) return;
    // Only the message: a database's error may quote the row, with its URL and secret.
    log.warn({ reason: (error as Error).message }, 'notifications are held up');
    await sleep(AFTER_FAILURE_MS, undefined, { ref: false });
  }

  function rest(): void {
    clearTimeout(timer);
    stopListening?.();
    stopListening = undefined;
  }

  trigger();
  return {
    trigger,
    async stop() {
      isStopped = true;
      rest();
      await Promise.race([Promise.all(senders.values()), sleep(LAST_ATTEMPTS_MS, undefined, { ref: false })]);
    },
  };
}
