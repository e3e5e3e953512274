import type { Generated } from 'kysely';
import type { Json } from '../json.js';

/** Something that was sent to a session, for a tool that waits for it or is going to. */
export interface OutsideEventsTable {
  position: Generated<number>;
  id: string;
  rootId: string;
  name: string;
  /** The one wait that it has ended. */
  waitId: string | null;
  sentAt: number;
  content: Json<{ data?: unknown; by: string }>;
}

/** One use of `waitForEvent`. It stays after it has ended, so that every run of the tool gets the same answer. */
export interface EventWaitsTable {
  position: Generated<number>;
  id: string;
  callKey: string;
  rootId: string;
  name: string;
  /** By the store's clock. */
  deadline: number;
}
