import type { VNode } from 'preact';
import type { HistoryPage, HistoryQuery } from '../../../src/client/index.js';
import { setQuery, useQueryValue } from '../../shell/query.js';
import { Button } from '../../ui/button.js';
import { SearchBox } from '../../ui/search-box.js';
import { Text } from '../../ui/text.js';

const STATUSES = ['approved', 'denied', 'edited', 'granted', 'expired', 'withdrawn'] as const;

/** The filters of the address, as the API takes them. */
export function useHistoryFilters(): HistoryQuery {
  const [status] = useQueryValue('status', { oneOf: STATUSES });
  const [by] = useQueryValue('by');
  const [tool] = useQueryValue('tool');
  const [session] = useQueryValue('session');
  const [search] = useQueryValue('search');
  const [from] = useQueryValue('from');
  const [to] = useQueryValue('to');
  return { status, by, tool, session, search, since: startOfDay(from, 0), until: startOfDay(to, 1) };
}

/** In the reader's time zone. Undefined for what is no date. */
function startOfDay(day: string | undefined, daysLater: number): string | undefined {
  const start = new Date(`${day}T00:00`);
  start.setDate(start.getDate() + daysLater);
  return start.getFullYear() > 1970 && start.getFullYear() < 9999 ? start.toISOString() : undefined;
}

export function HistoryFilters({ choices }: { choices?: HistoryPage['choices'] }): VNode {
  const [search, setSearch] = useQueryValue('search', { resets: ['page'] });
  const [session] = useQueryValue('session');
  return (
    <>
      <div class="history-filters" role="search">
        <SearchBox label="Search calls and reasons" value={search} onSearch={setSearch} />
        <Choice name="status" label="Decision" among={STATUSES} />
        <Choice name="by" label="Person" among={choices?.people} />
        <Choice name="tool" label="Tool" among={choices?.tools} />
        <Day name="from" label="From" />
        <Day name="to" label="To" />
      </div>
      {session && (
        <div class="row muted">
          <Text value={`Only the session ${session}`} />
          <Button onClick={() => setQuery({ session: undefined, page: undefined })}>All sessions</Button>
        </div>
      )}
    </>
  );
}

function Choice({
  name,
  label,
  among = [],
}: {
  name: string;
  label: string;
  among?: readonly string[];
}): VNode {
  const [value, setValue] = useQueryValue(name, { resets: ['page'] });
  return (
    <label class="field">
      {label}
      <select value={value ?? ''} onChange={(event) => setValue(event.currentTarget.value)}>
        <option value="">Any</option>
        {[...new Set([...among, ...(value ? [value] : [])])].map((one) => (
          <option key={one} value={one}>
            {one}
          </option>
        ))}
      </select>
    </label>
  );
}

function Day({ name, label }: { name: string; label: string }): VNode {
  const [value, setValue] = useQueryValue(name, { resets: ['page'] });
  return (
    <label class="field">
      {label}
      <input type="date" value={value ?? ''} onChange={(event) => setValue(event.currentTarget.value)} />
    </label>
  );
}
