import type { Db } from '../store.js';
import {
  counter,
  createTable,
  integer,
  key,
  optionalInteger,
  optionalText,
  ownedBy,
  text,
} from './columns.js';

export async function createJobs(db: Db): Promise<void> {
  await db.schema.alterTable('turns').addColumn('itemId', 'text').execute();
  await createTable(
    db,
    'jobs',
    {
      id: ownedBy('sessions.id'),
      host: text,
      pool: optionalText,
      generations: counter,
      status: text,
      reason: optionalText,
      cancelling: counter,
      concurrency: integer,
      total: integer,
      canaryPassed: counter,
      redoer: optionalText,
      queueHeld: counter,
      outcomes: text,
      callerTurn: optionalText,
      fingerprint: text,
      createdAt: integer,
      finishedAt: optionalInteger,
      environment: text,
      settings: text,
      flags: text,
      place: text,
      spec: text,
    },
    { primary: ['id'], indexes: [['status']] },
  );
  await createTable(
    db,
    'items',
    {
      id: key,
      jobId: ownedBy('jobs.id'),
      position: integer,
      status: text,
      version: counter,
      generation: counter,
      host: optionalText,
      lane: optionalInteger,
      offers: optionalText,
      woken: counter,
      waitsFor: optionalText,
      deadline: optionalInteger,
      finishedAt: optionalInteger,
      key: text,
      columns: optionalText,
      state: text,
    },
    { indexes: [['jobId', 'status', 'position']], unique: [['jobId', 'position']] },
  );
  await createTable(
    db,
    'lanes',
    { id: key, jobId: ownedBy('jobs.id'), slot: integer, host: text, begun: counter },
    { unique: [['jobId', 'slot']] },
  );
  await createTable(
    db,
    'jobHosts',
    {
      jobId: ownedBy('jobs.id'),
      host: text,
      state: text,
      reason: optionalText,
      since: integer,
      losses: counter,
      ticket: optionalInteger,
      settings: optionalText,
    },
    { primary: ['jobId', 'host'] },
  );
  await createTable(db, 'itemDiffs', { itemId: ownedBy('items.id'), diff: text }, { primary: ['itemId'] });
}
