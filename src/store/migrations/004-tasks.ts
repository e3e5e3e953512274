import type { Db } from '../store.js';
import { createTable, integer, key, optionalInteger, optionalText, ownedBy, text } from './columns.js';

export async function createTasks(db: Db): Promise<void> {
  await createTable(
    db,
    'tasks',
    {
      id: key,
      sessionId: ownedBy('sessions.id'),
      callKey: text,
      status: text,
      exitCode: optionalInteger,
      stoppedBy: optionalText,
      createdAt: integer,
      finishedAt: optionalInteger,
      summary: text,
    },
    { unique: [['callKey']], indexes: [['sessionId'], ['status']] },
  );
  await createTable(
    db,
    'taskReads',
    { callKey: key, taskId: ownedBy('tasks.id'), sessionId: text, fromByte: integer, toByte: integer },
    { indexes: [['taskId', 'sessionId', 'toByte']] },
  );
  await createTable(
    db,
    'schedules',
    {
      id: key,
      sessionId: ownedBy('sessions.id'),
      turnId: text,
      cron: text,
      timeZone: text,
      mode: text,
      workspace: text,
      createdAt: integer,
      handledUntil: integer,
      dueAt: optionalInteger,
      work: text,
    },
    { indexes: [['sessionId']] },
  );
}
