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

export async function createModels(db: Db): Promise<void> {
  await createTable(
    db,
    'contexts',
    { sessionId: ownedBy('sessions.id'), view: text },
    { primary: ['sessionId'] },
  );
  await createTable(
    db,
    'usage',
    {
      account: key,
      sessionId: ownedBy('sessions.id'),
      steps: counter,
      requests: counter,
      inputTokens: counter,
      outputTokens: counter,
      cacheReadTokens: counter,
      cacheWriteTokens: counter,
      nanos: counter,
      unpriced: counter,
      estimated: counter,
    },
    { indexes: [['sessionId']] },
  );
  await createTable(
    db,
    'holds',
    {
      request: text,
      resource: text,
      steps: integer,
      tokens: integer,
      nanos: integer,
      host: text,
      owner: text,
      expiresAt: integer,
    },
    { primary: ['request', 'resource'], indexes: [['resource']] },
  );
  await createTable(
    db,
    'modelWaiters',
    {
      requester: text,
      turnId: ownedBy('turns.id'),
      resource: text,
      since: integer,
      startAt: optionalInteger,
    },
    { primary: ['requester'], indexes: [['resource', 'since'], ['turnId']] },
  );
  await createTable(db, 'providers', {
    name: key,
    backedOffAt: counter,
    notBefore: counter,
    busyModel: optionalText,
    nextStart: counter,
    gapMs: counter,
  });
}
