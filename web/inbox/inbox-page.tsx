import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { countOf } from '../../src/text/count.js';
import { useAction } from '../data/action.js';
import { Cell, useCell } from '../data/cell.js';
import { useSeesOnlyInbox } from '../data/identity.js';
import { setQuery } from '../shell/query.js';
import { linkTo, navigate } from '../shell/route.js';
import { Button } from '../ui/button.js';
import { Page } from '../ui/page.js';
import { useShortcuts } from '../ui/shortcuts.js';
import { Empty, Loaded } from '../ui/states.js';
import { GrantsDialog } from './grants-dialog.js';
import { GroupList } from './group-list.js';
import { GroupPane } from './group-pane.js';
import { useGroups } from './groups.js';
import { KeysDialog } from './keys-dialog.js';
import './inbox.css';

const PAGE = 100;
const LARGEST_PAGE = 1000;

const twoPanes = matchMedia('(min-width: 901px)');
const hasTwoPanes = new Cell(twoPanes.matches);
twoPanes.addEventListener('change', () => hasTwoPanes.set(twoPanes.matches));

/** The open group is named by the address, never by its place in the list, so the list may shift as it likes. */
export function InboxPage({ group, request }: { group?: string; request?: string }): VNode {
  const [limit, setLimit] = useState(PAGE);
  const [dialog, setDialog] = useState<'keys' | 'grants'>();
  const inbox = useGroups(limit);
  const groups = inbox.value?.groups ?? [];
  const isWide = useCell(hasTwoPanes);
  const hasGrants = !useSeesOnlyInbox();
  const { visit, moveOn } = useMovingOn(group, limit);
  const { linked, noteOpen } = useLinkedRequest(request);

  const index = groups.findIndex((it) => it.group === group);
  const place = useRef(0);
  if (index !== -1) place.current = index;
  const step = (by: number): void => {
    const target = groups[index === -1 ? Math.min(place.current, groups.length - 1) : index + by];
    if (target) navigate(linkTo('inbox', target.group), { replace: true });
  };
  useShortcuts({ j: () => step(1), k: () => step(-1), '?': () => setDialog('keys') }, { repeats: true });
  useEffect(() => {
    if (group === undefined && isWide && groups.length > 0) moveOn(0);
  }, [group, isWide, inbox.value]);

  function showMore(): void {
    setLimit(limit + PAGE);
    setTimeout(inbox.reload);
  }

  const total = inbox.value?.total;
  return (
    <Page
      title="Inbox"
      badge={
        total &&
        total.requests > 0 && (
          <span class="muted">
            {countOf(total.requests, 'request')} in {countOf(total.groups, 'group')}
          </span>
        )
      }
      back={group !== undefined && !isWide ? { href: linkTo('inbox'), label: 'All requests' } : undefined}
      actions={
        <>
          {isWide && (
            <Button variant="quiet" icon="keyboard" shortcut="?" onClick={() => setDialog('keys')}>
              Shortcuts
            </Button>
          )}
          {hasGrants && (isWide || group === undefined) && (
            <Button icon="key" onClick={() => setDialog('grants')}>
              Grants
            </Button>
          )}
        </>
      }
    >
      <Loaded resource={inbox}>
        {(page) =>
          groups.length === 0 && group === undefined ? (
            <Empty icon="inbox" title="Nothing is waiting">
              When an agent needs your permission, an answer or a plan approved, it appears here.
            </Empty>
          ) : (
            <div class="inbox">
              {(isWide || group === undefined) && (
                <GroupList page={page} open={group} onMore={limit < LARGEST_PAGE ? showMore : undefined} />
              )}
              {group !== undefined && (
                <GroupPane
                  key={`${group} ${linked} ${visit}`}
                  group={group}
                  request={request}
                  onOpen={noteOpen}
                  onDone={() => moveOn(place.current)}
                />
              )}
            </div>
          )
        }
      </Loaded>
      {dialog === 'keys' && <KeysDialog onClose={() => setDialog(undefined)} />}
      {dialog === 'grants' && <GrantsDialog onClose={() => setDialog(undefined)} />}
    </Page>
  );
}

/** The address names the open request. Only one that a link names opens the group anew, and not a step within it. */
function useLinkedRequest(request?: string): { linked?: string; noteOpen(request: string): void } {
  const last = useRef<{ linked?: string; steppedTo?: string }>({});
  if (request !== last.current.steppedTo || request === undefined) last.current = { linked: request };
  return {
    linked: last.current.linked,
    noteOpen(opened) {
      last.current.steppedTo = opened;
      setQuery({ request: opened });
    },
  };
}

/** `moveOn` opens what is left of the open group, or else the group that now has this place in the list. */
function useMovingOn(
  group: string | undefined,
  limit: number,
): { visit: number; moveOn(place: number): void } {
  const [visit, setVisit] = useState(0);
  // The list shows its own failures, and the person can still choose from it.
  const action = useAction(console.warn);
  const moveOn = (place: number): void =>
    action.run(async (client) => {
      const from = location.hash;
      // The list on the screen may not yet know of the last decision.
      const { groups } = await client.approvals.groups({ limit });
      if (location.hash !== from) return;
      const target = groups.find((it) => it.group === group) ?? groups[place] ?? groups.at(-1);
      if (target?.group === group) setVisit((count) => count + 1);
      // Also within the group, so that the address no longer names a request that was dealt with.
      navigate(linkTo('inbox', target?.group), { replace: true });
    });
  return { visit, moveOn };
}
