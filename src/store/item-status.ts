// The status that people see of an item, which is not always the stored one.
import { sql, type RawBuilder } from 'kysely';
import type { ItemState, ItemStatus } from './tables/items.js';

export type ShownStatus = Exclude<ItemStatus, 'held' | 'ready'> | 'parked' | 'cancelled';

/** A cancelled item is stored as `failed`, since a retry, a sync and its dependants treat the two alike. */
export function shownStatusOf(status: ItemStatus, { failure }: Pick<ItemState, 'failure'>): ShownStatus {
  if (status === 'held') return 'pending';
  if (status === 'ready') return 'parked';
  return status === 'failed' && failure?.cause === 'cancelled' ? 'cancelled' : status;
}

const STATUS = sql.ref('items.status');
/** Quotes within a JSON string are escaped, so no text that an item keeps can match. */
const WAS_CANCELLED = sql`${sql.ref('items.state')} like ${sql.lit('%"failure":{"cause":"cancelled"%')}`;

/** A condition on `items`. */
export function isShownAs(status: ShownStatus): RawBuilder<boolean> {
  if (status === 'pending') return sql`${STATUS} in ('pending', 'held')`;
  if (status === 'failed') return sql`(${STATUS} = 'failed' and not ${WAS_CANCELLED})`;
  if (status === 'cancelled') return sql`(${STATUS} = 'failed' and ${WAS_CANCELLED})`;
  return sql`${STATUS} = ${status === 'parked' ? 'ready' : status}`;
}

/** To select. It reads the state of failed items only. */
export const SHOWN_STATUS: RawBuilder<ShownStatus> = sql`case
  when ${STATUS} = 'held' then 'pending'
  when ${STATUS} = 'ready' then 'parked'
  when ${isShownAs('cancelled')} then 'cancelled'
  else ${STATUS} end`;
