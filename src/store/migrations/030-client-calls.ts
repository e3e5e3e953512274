import type { Db } from '../store.js';
import {
  counter,
  createTable,
  integer,
  optionalInteger,
  optionalText,
  ownedBy,
  serial,
  text,
} from './columns.js';

export async function createClientCalls(db: Db): Promise<void> {
  await createTable(
    db,
    'clientCalls',
    {
      position: serial,
      id: text,
      callKey: ownedBy('calls.key'),
      sessionId: text,
      rootId: text,
      turnId: text,
      submitter: text,
      tool: text,
      status: text,
      claims: counter,
      claimKey: optionalText,
      claimedAt: optionalInteger,
      claimTimeoutMs: optionalInteger,
      createdAt: integer,
      deadline: integer,
      details: text,
      result: optionalText,
    },
    { unique: [['id'], ['callKey'], ['claimKey']], indexes: [['status', 'submitter'], ['rootId']] },
  );
  await createTable(
    db,
    'outsideEvents',
    {
      position: serial,
      id: text,
      rootId: ownedBy('sessions.id'),
      name: text,
      waitId: optionalText,
      sentAt: integer,
      content: text,
    },
    { unique: [['id'], ['waitId']], indexes: [['rootId', 'name']] },
  );
  await createTable(
    db,
    'eventWaits',
    {
      position: serial,
      id: text,
      callKey: ownedBy('calls.key'),
      rootId: text,
      name: text,
      deadline: integer,
    },
    { unique: [['id']], indexes: [['callKey'], ['rootId', 'name']] },
  );
}
