import type { Db } from '../store.js';
import {
  createTable,
  integer,
  key,
  optionalInteger,
  optionalText,
  ownedBy,
  serial,
  text,
} from './columns.js';

export async function createCheckpoints(db: Db): Promise<void> {
  await createTable(
    db,
    'checkpoints',
    {
      id: serial,
      sessionId: ownedBy('sessions.id'),
      position: integer,
      root: text,
      snapshot: optionalText,
      writers: text,
      omissions: text,
      problem: optionalText,
      startedAt: integer,
      endedAt: optionalInteger,
      changes: optionalText,
    },
    { indexes: [['sessionId', 'position'], ['endedAt']] },
  );
  await createTable(
    db,
    'rewinds',
    {
      id: key,
      sessionId: ownedBy('sessions.id'),
      forkId: text,
      root: optionalText,
      state: text,
      changes: text,
      report: text,
      undoKey: optionalText,
      createdAt: integer,
    },
    { indexes: [['sessionId'], ['forkId']] },
  );
}
