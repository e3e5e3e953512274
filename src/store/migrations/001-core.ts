import type { Db } from '../store.js';
import {
  counter,
  createTable,
  integer,
  key,
  optionalInteger,
  optionalText,
  ownedBy,
  serial,
  text,
} from './columns.js';

export async function createCore(db: Db): Promise<void> {
  await createTable(db, 'documents', { hash: key, body: text });
  await createTable(
    db,
    'sessions',
    {
      id: key,
      rootId: text,
      parentId: optionalText,
      label: optionalText,
      host: text,
      workspace: text,
      cwd: text,
      mode: optionalText,
      model: optionalText,
      profile: optionalText,
      classifierBlocks: counter,
      classifierStreak: counter,
      createdAt: integer,
    },
    { indexes: [['rootId'], ['parentId']] },
  );
  await createTable(
    db,
    'turns',
    {
      id: key,
      sessionId: ownedBy('sessions.id'),
      position: integer,
      parentCall: optionalText,
      idempotencyKey: optionalText,
      status: text,
      phase: text,
      version: counter,
      step: counter,
      eventsAfter: integer,
      cancelReason: optionalText,
      createdAt: integer,
      finishedAt: optionalInteger,
      environment: text,
      settings: optionalText,
      state: text,
      ending: optionalText,
      request: text,
    },
    { unique: [['idempotencyKey'], ['sessionId', 'position']], indexes: [['status'], ['parentCall']] },
  );
  await createTable(
    db,
    'calls',
    {
      key,
      turnId: ownedBy('turns.id'),
      step: integer,
      position: integer,
      status: text,
      cancelReason: optionalText,
      waitsFor: optionalText,
      id: text,
      name: text,
      hooked: optionalText,
      permit: optionalText,
      effects: optionalText,
      input: text,
      execution: optionalText,
      result: optionalText,
    },
    { indexes: [['turnId', 'step', 'position'], ['waitsFor']] },
  );
  await createTable(db, 'journal', {
    key,
    owner: optionalText,
    firstBoot: text,
    intent: optionalText,
    outcome: optionalText,
  });
  await createTable(
    db,
    'messages',
    {
      sessionId: ownedBy('sessions.id'),
      position: integer,
      turnId: text,
      byPerson: integer,
      resultsOf: optionalInteger,
      message: text,
    },
    { primary: ['sessionId', 'position'] },
  );
  await createTable(
    db,
    'knownFiles',
    { sessionId: ownedBy('sessions.id'), pathHash: text, hash: text },
    { primary: ['sessionId', 'pathHash'] },
  );
  await createTable(
    db,
    'approvals',
    {
      position: serial,
      id: text,
      callKey: ownedBy('calls.key'),
      turnId: text,
      sessionId: text,
      rootId: text,
      groupId: text,
      status: text,
      createdAt: integer,
      expiresAt: optionalInteger,
      verdict: optionalText,
      request: text,
    },
    { unique: [['id']], indexes: [['callKey'], ['status', 'rootId'], ['status', 'turnId']] },
  );
  await createTable(
    db,
    'grants',
    { id: key, rootId: text, rule: text, grantedBy: text, createdAt: integer, revokedAt: optionalInteger },
    { indexes: [['rootId']] },
  );
  await createTable(
    db,
    'events',
    {
      id: serial,
      rootId: text,
      sessionId: ownedBy('sessions.id'),
      turnId: optionalText,
      at: integer,
      body: text,
    },
    {
      indexes: [
        ['rootId', 'id'],
        ['sessionId', 'id'],
      ],
    },
  );
  await createTable(
    db,
    'notes',
    { id: serial, sessionId: ownedBy('sessions.id'), sender: text, wakes: integer, text },
    { indexes: [['sessionId']] },
  );
  await createTable(db, 'outbox', { id: serial, host: text, mail: text, createdAt: integer });
}
