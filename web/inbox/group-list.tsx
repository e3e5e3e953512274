import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ApprovalGroupsPage, ApprovalGroupSummary } from '../../src/contract/approvals.js';
import { countOf, formatCount } from '../../src/text/count.js';
import { linkTo } from '../shell/route.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Label } from '../ui/path.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { Brief } from './brief.js';
import { titleOf } from './wording.js';

interface Props {
  page: ApprovalGroupsPage;
  open?: string;
  onMore?: () => void;
}

/** It has no button that decides, since its rows move. */
export function GroupList({ page: { groups, total, next }, open, onMore }: Props): VNode {
  const list = useRef<HTMLElement>(null);
  useEffect(() => {
    list.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest' });
  }, [open]);
  return (
    <nav ref={list} class="groups card" aria-label="Waiting requests">
      <ul class="plain-list">
        {groups.map((it) => (
          <Row key={it.group} summary={it} isOpen={it.group === open} />
        ))}
      </ul>
      {groups.length === 0 && <p class="padded muted">Nothing is waiting.</p>}
      {next !== undefined && (
        <div class="groups-more row muted">
          and {countOf(total.groups - groups.length, 'newer group')}
          {onMore && <Button onClick={onMore}>Show more</Button>}
        </div>
      )}
    </nav>
  );
}

function Row({ summary, isOpen }: { summary: ApprovalGroupSummary; isOpen: boolean }): VNode {
  const { group, count, lineage, createdAt, stillNeeded } = summary;
  return (
    <li>
      <a class="group" href={linkTo('inbox', group)} aria-current={isOpen || undefined}>
        <span class="group-head">
          <strong class="ellipsis">
            <Text value={titleOf(summary)} />
          </strong>
          {count > 1 && <Badge tone="accent">{formatCount(count)} alike</Badge>}
          <span class="muted small">
            <Time at={createdAt} />
          </span>
        </span>
        <Brief request={summary} />
        <span class="muted small">
          <Label value={lineage.join(' › ')} />
        </span>
        {stillNeeded && (
          <span class="ellipsis muted small">
            <Text value={`Needs ${stillNeeded}`} />
          </span>
        )}
      </a>
    </li>
  );
}
