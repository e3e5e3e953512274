import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { ItemView, JobView } from '../../src/client/index.js';
import { formatCount } from '../../src/text/count.js';
import { useResource } from '../data/resource.js';
import { formatDuration } from '../ui/measures.js';
import { Pager, usePaging } from '../ui/pager.js';
import { Path } from '../ui/path.js';
import { SearchBox } from '../ui/search-box.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Failures } from './failures.js';
import { ItemMap } from './item-map.js';
import { Mark } from './mark.js';
import { linkToItem, LIST_PAGE, useItemFilter } from './review/item-filter.js';
import { countsOf, ITEM_STATUSES, lettersOf, statusOf, type ItemStatus } from './states.js';

const MAPPED = 20_000;
const LISTED = 10;
/** Most jobs never have these, so they are offered only where some item does. */
const RARE: ItemStatus[] = ['merged', 'reverted', 'cancelled', 'blocked', 'parked'];

/** The map and the list both follow the job: they look again whenever it has been loaded. */
export function Items({ job, selected }: { job: JobView; selected: number }): VNode {
  const { status, setStatus } = useItemFilter();
  const paging = usePaging('map-page');
  const after = Number(paging.after ?? 0);
  const map = useResource(
    async (client) => {
      const states = await client.jobs.states(job.job, { after, limit: MAPPED });
      return { ...states, states: lettersOf(states) };
    },
    [job.job, after],
  );
  useEffect(map.reload, [job]);
  const counts = countsOf(job, map.value?.merged?.count);
  return (
    <section class="card" aria-label="Items">
      <div class="panel-head">
        <h2>Items</h2>
        <div class="filters" role="group" aria-label="List only">
          <button type="button" aria-pressed={status === undefined} onClick={() => setStatus(undefined)}>
            all
          </button>
          {ITEM_STATUSES.filter((one) => counts[one] > 0 || one === status || !RARE.includes(one)).map(
            (one) => (
              <button key={one} type="button" aria-pressed={one === status} onClick={() => setStatus(one)}>
                <Mark status={one} />
                {one} <b>{formatCount(counts[one])}</b>
              </button>
            ),
          )}
        </div>
      </div>
      <div class="items">
        <div>
          <div class="items-map">
            <Loaded resource={map}>
              {(value) => (
                <>
                  <ItemMap job={job.job} map={value} selected={selected} />
                  <Pager
                    paging={paging}
                    next={value.next}
                    words={[`Previous ${formatCount(MAPPED)}`, `Next ${formatCount(MAPPED)}`]}
                  />
                </>
              )}
            </Loaded>
          </div>
          {counts.failed > 0 && <Failures job={job} />}
        </div>
        <ItemList job={job} />
      </div>
    </section>
  );
}

function describeStatus(item: ItemView): string {
  if (item.blockedBy !== undefined) return `blocked by ${item.blockedBy}`;
  return item.step === undefined ? statusOf(item) : `${item.status} at ${item.step}`;
}

function ItemList({ job }: { job: JobView }): VNode {
  const { status, search, setSearch, query } = useItemFilter();
  const paging = usePaging(LIST_PAGE);
  const after = Number(paging.after ?? 0);
  const list = useResource(
    (client) => client.jobs.items(job.job, { ...query, after, limit: LISTED + 1 }),
    [job.job, status, search, after],
  );
  useEffect(list.reload, [job]);
  return (
    <div class="item-list">
      <div class="item-search">
        <SearchBox label="Search items" value={search} onSearch={setSearch} />
      </div>
      <Loaded resource={list}>
        {(items) => (
          <>
            {items.length === 0 && (
              <p class="panel-note">
                No {after > 0 && 'more '}
                {status} items{search && ' have these words in their key'}.
              </p>
            )}
            <ul class="plain-list">
              {items.slice(0, LISTED).map((item) => (
                <li key={item.position}>
                  <a class="row-link" href={linkToItem(item.position)}>
                    <Mark status={statusOf(item)} />
                    <Path value={item.key} />
                    <span class="muted small ellipsis item-state">
                      {statusOf(item) === 'succeeded' && item.durationMs !== undefined ? (
                        <>
                          <span class="unseen">succeeded in </span>
                          {formatDuration(item.durationMs)}
                        </>
                      ) : (
                        <Text value={describeStatus(item)} />
                      )}
                    </span>
                  </a>
                </li>
              ))}
            </ul>
            <Pager
              paging={paging}
              next={items.length > LISTED ? String(items[LISTED - 1]?.position) : undefined}
            />
          </>
        )}
      </Loaded>
    </div>
  );
}
