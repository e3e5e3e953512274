// Which events are worth telling, and what is told.
import { isSameEnding } from '../jobs/actions/same-ending.js';
import { countsOf } from '../scripts/views.js';
import { firstOfTheirGroups, turnsOfPeople } from '../store/deliveries.js';
import { countEndedItems } from '../store/job-progress.js';
import { findJob } from '../store/jobs.js';
import { fromJson } from '../store/json.js';
import { matchesMetadata, metadataOfSession, metadataOfTurn } from '../store/metadata.js';
import { findScript } from '../store/scripts.js';
import type { Db } from '../store/store.js';
import type { HoldfastEvent } from '../store/tables/events.js';
import type { Metadata } from '../store/tables/metadata.js';
import type { Notification, NotificationType } from '../store/tables/webhooks.js';
import type { Webhook } from '../store/webhooks.js';
import { clip } from '../text/clip.js';
import { MOST_CHARACTERS, requestNews } from './request-news.js';

export const SOURCES: Record<NotificationType, HoldfastEvent['type']> = {
  'approval.wanted': 'approval.opened',
  'approval.reminder': 'approval.reminded',
  'approval.escalated': 'approval.escalated',
  'approval.settled': 'approval.settled',
  'job.paused': 'job.changed',
  'job.finished': 'job.changed',
  'script.paused': 'script.changed',
  'script.finished': 'script.changed',
  'turn.finished': 'turn.finished',
  'client.waiting': 'client.waiting',
  // Its deliveries are queued together with the event.
  'feedback.sent': 'feedback.sent',
};

export interface News {
  event: HoldfastEvent;
  notification: Notification;
}

export async function newsIn(db: Db, webhook: Webhook, events: HoldfastEvent[]): Promise<News[]> {
  const wanted: string[] = fromJson(webhook.events);
  const options = fromJson(webhook.options);
  const worthy = new Set([
    ...(await firstOfTheirGroups(db, webhook, events)),
    ...(await turnsOfPeople(db, events)),
  ]);
  const news: News[] = [];
  for (const event of events) {
    const notification =
      (await requestNews(db, event, options, worthy)) ?? (await describe(db, event, worthy));
    if (!notification || !wanted.includes(notification.type)) continue;
    notification.data.metadata = await metadataAt(db, event);
    if (matchesMetadata(notification.data.metadata, options.metadata)) news.push({ event, notification });
  }
  return news;
}

async function describe(
  db: Db,
  event: HoldfastEvent,
  worthy: Set<string>,
): Promise<Notification | undefined> {
  const { at: timestamp, session, turn } = event;
  if (event.type === 'turn.finished' && turn !== undefined && worthy.has(turn)) {
    const data = { session, turn, status: event.status, reason: short(event.error ?? event.stopped) };
    return { type: 'turn.finished', timestamp, data };
  }
  if (event.type === 'client.waiting' && turn !== undefined) {
    const { clientCall: call, tool, deadline } = event;
    return { type: 'client.waiting', timestamp, data: { call, tool, session, turn, deadline } };
  }
  if (event.type === 'script.changed') return describeRun(db, event);
  if (event.type !== 'job.changed' || event.status === 'running') return undefined;
  const job = await findJob(db, event.job);
  if (!job || (await isSameEnding(db, event))) return undefined;
  const { status, reason } = event;
  const counts = await countEndedItems(db, job);
  const data = { job: job.id, name: short(fromJson(job.spec).name), status, reason: short(reason), counts };
  return { type: status === 'paused' ? 'job.paused' : 'job.finished', timestamp, data };
}

async function describeRun(
  db: Db,
  { at: timestamp, script, status, reason }: Extract<HoldfastEvent, { type: 'script.changed' }>,
): Promise<Notification | undefined> {
  const run = status === 'running' ? undefined : await findScript(db, script);
  if (!run) return undefined;
  const { total, succeeded, failed } = await countsOf(db, run);
  const counts = { total, succeeded, failed };
  const data = { script, name: short(fromJson(run.title).name), status, reason: short(reason), counts };
  return { type: status === 'paused' ? 'script.paused' : 'script.finished', timestamp, data };
}

function metadataAt(db: Db, event: HoldfastEvent): Promise<Metadata | undefined> {
  return event.turn === undefined ? metadataOfSession(db, event.session) : metadataOfTurn(db, event.turn);
}

function short(text: string | undefined): string | undefined {
  return text && clip(text, MOST_CHARACTERS);
}
