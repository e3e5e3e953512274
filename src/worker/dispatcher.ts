// Takes the outbox's messages to Temporal. Delivering twice is harmless, so any process may do it at any time.
import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError, type Client } from '@temporalio/client';
import pLimit from 'p-limit';
import type { Tuning } from '../config/tuning.js';
import { dismissWorkflows } from '../engine/dismiss.js';
import type { Service } from '../runtime/service.js';
import { fromJson } from '../store/json.js';
import { deleteOutboxMessages, oldestOutboxMessages } from '../store/outbox.js';
import type { Store } from '../store/store.js';
import type { OutboxMessage } from '../store/tables/outbox.js';
import { derivedId } from '../text/ids.js';
import { BULK } from '../workflows/protocol.js';
import { syncSchedule, type StartOptions } from './sync-schedule.js';

const BATCH = 64;
const AT_ONCE = 16;
const LONGEST_PAUSE_MS = 1000;

export interface Dispatcher {
  /** Delivers these hosts' messages, or all, in the background, and keeps trying while Temporal is away. */
  flush(hosts?: Iterable<string>): void;
  stop(): void;
}

export interface Clients {
  client: Client;
  /** On a worker's own connection. A workflow that it starts gives its first task straight to that worker. */
  eager?: Client;
}

export function startDispatcher({ store, log }: Service, clients: Clients, tuning: Tuning): Dispatcher {
  const limit = pLimit(AT_ONCE);
  let state: 'idle' | 'busy' | 'busy, with more' | 'stopped' = 'idle';
  /** The hosts whose messages the next batch is to have. Null for all. */
  let wanted: Set<string> | null = new Set();

  async function deliverBatch(hosts: string[] | null): Promise<number> {
    const rows = await oldestOutboxMessages(store.db, BATCH, hosts);
    const sent = await Promise.allSettled(
      rows.map((row) => limit(() => send(store, clients, tuning, row.host, fromJson(row.mail)))),
    );
    const delivered = rows.filter((_, index) => sent[index]?.status === 'fulfilled').map(({ id }) => id);
    if (delivered.length > 0)
      await store.write((tx) => {
        tx.maySyncLater = true;
        return deleteOutboxMessages(tx, delivered);
      }, {});
    for (const result of sent) if (result.status === 'rejected') throw result.reason;
    return rows.length;
  }

  async function deliverAll(): Promise<void> {
    for (let failures = 0; state === 'busy, with more';) {
      state = 'busy';
      const hosts = wanted ? [...wanted] : undefined;
      wanted = new Set();
      try {
        if ((await deliverBatch(hosts ?? null)) === BATCH) flush(hosts);
        failures = 0;
      } catch (error) {
        if (failures++ === 0)
          log.warn({ err: error }, 'an outbox message was not delivered, and will be sent again');
        await sleep(Math.min(LONGEST_PAUSE_MS, 100 * failures), undefined, { ref: false });
        flush(hosts);
      }
    }
    if (state === 'busy') state = 'idle';
  }

  function flush(hosts?: Iterable<string>): void {
    if (state === 'stopped') return;
    wanted = hosts && wanted ? new Set([...wanted, ...hosts]) : null;
    const wasIdle = state === 'idle';
    state = 'busy, with more';
    if (wasIdle) void deliverAll();
  }

  store.onOutboxMessage = () => flush();
  flush();
  return { flush, stop: () => void (state = 'stopped') };
}

export function startOptions(tuning: Tuning, taskQueue: string, id: string): StartOptions {
  const { heartbeatTimeoutMs, workflowTaskTimeoutMs, historyEvents } = tuning;
  return {
    taskQueue,
    workflowTaskTimeout: workflowTaskTimeoutMs,
    args: [{ id, timing: { heartbeatTimeoutMs, workflowTaskTimeoutMs, historyEvents } }],
  };
}

async function send(
  store: Store,
  { client, eager }: Clients,
  tuning: Tuning,
  taskQueue: string,
  message: OutboxMessage,
): Promise<void> {
  const options = (id: string): StartOptions => startOptions(tuning, taskQueue, id);
  try {
    switch (message.action) {
      case 'start':
        await (eager ?? client).workflow.start(message.workflow, {
          ...options(message.id),
          workflowId: message.id,
          requestEagerStart: eager !== undefined,
          ...((message.bulk || message.workflow === 'lane') && { priority: BULK }),
        });
        break;
      case 'rouse':
        await client.workflow.signalWithStart('job', {
          ...options(message.job),
          workflowId: message.job,
          priority: BULK,
          signal: 'wake',
          signalArgs: [],
        });
        break;
      case 'rouseScript':
        await client.workflow.signalWithStart('script', {
          ...options(message.id),
          workflowId: message.id,
          signal: 'wake',
          signalArgs: [],
        });
        break;
      case 'wake':
        await client.workflow.getHandle(message.id).signal('wake', message.call);
        break;
      case 'schedule':
        await syncSchedule(store, client, message.id, options(message.id));
        break;
      case 'dismiss':
        await dismissWorkflows(store, client, taskQueue);
        break;
      case 'drain':
        await client.workflow.signalWithStart('session', {
          ...options(message.session),
          workflowId: derivedId('session', `${taskQueue}/${message.session}`),
          signal: 'wake',
          signalArgs: [],
        });
    }
  } catch (error) {
    // A workflow that is not there has ended, or has yet to start and will look at the store when it does.
    if (!(error instanceof WorkflowExecutionAlreadyStartedError || error instanceof WorkflowNotFoundError))
      throw error;
  }
}
