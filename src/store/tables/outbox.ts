import type { Generated } from 'kysely';
import type { Json } from '../json.js';

export type OutboxMessage =
  /** A `bulk` turn is a script's, and yields to a person's. */
  | { action: 'start'; workflow: 'turn' | 'task' | 'lane' | 'errand'; id: string; bulk?: boolean }
  /** Wakes a job's workflow, and starts it if there is none. */
  | { action: 'rouse'; job: string }
  /** The same for a script's run. */
  | { action: 'rouseScript'; id: string }
  /** Without `call`, everything in the workflow that is parked looks at the store again. */
  | { action: 'wake'; id: string; call?: string }
  /** The session has queued turns, and none running. */
  | { action: 'drain'; session: string }
  /** The host was retired, and the workflows in its queue are to end. */
  | { action: 'dismiss' }
  /** The schedule was created or deleted, and Temporal is to agree with the store. */
  | { action: 'schedule'; id: string };

export interface OutboxTable {
  id: Generated<number>;
  host: string;
  mail: Json<OutboxMessage>;
  createdAt: number;
}
