import type { ItemView } from '../../../src/client/index.js';
import { linkWith, useQueryValue } from '../../shell/query.js';
import { ITEM_STATUSES, type ItemStatus } from '../states.js';

export const LIST_PAGE = 'page';

export interface ItemFilter {
  status?: ItemStatus;
  search?: string;
  setStatus: (status: ItemStatus | undefined) => void;
  setSearch: (search: string | undefined) => void;
  /** As the API takes it. */
  query: { status?: ItemView['status']; merged?: boolean; search?: string };
}

/** What the list of items is narrowed to, from the address. */
export function useItemFilter(): ItemFilter {
  const [status, setStatus] = useQueryValue('status', { oneOf: ITEM_STATUSES, resets: [LIST_PAGE] });
  const [search, setSearch] = useQueryValue('search', { resets: [LIST_PAGE] });
  const query: ItemFilter['query'] =
    status === 'merged' || status === 'succeeded'
      ? { status: 'succeeded', merged: status === 'merged', search }
      : { status, search };
  return { status, search, setStatus, setSearch, query };
}

/** Next and Previous then follow the pattern that is named by `among`, and without it the list. */
export function linkToItem(position: number, among?: string): string {
  return linkWith({ item: String(position), among, action: undefined, of: undefined });
}
