import type { ComponentChildren, VNode } from 'preact';
import { HoldfastError } from '../../src/client/index.js';
import { useCell } from '../data/cell.js';
import { messageOf } from '../data/client.js';
import { connection } from '../data/events.js';
import type { Resource } from '../data/resource.js';
import { Notice } from './badge.js';
import { Button } from './button.js';
import { Icon, type IconName } from './icon.js';
import { Text } from './text.js';

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty card">
      <Icon name={icon} />
      <h2>{title}</h2>
      <div class="muted">{children}</div>
    </div>
  );
}

export function Loading(): VNode {
  return (
    <div class="loading card stack" role="status">
      <span class="unseen">Loading</span>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry: () => void }): VNode {
  const code = error instanceof HoldfastError ? error.code : '';
  const titles: Record<string, string> = { not_found: 'Not found', unreachable: 'Cannot reach Holdfast' };
  return (
    <Empty icon="alert" title={titles[code] ?? 'This could not be shown'}>
      <div class="stack">
        <p role="alert">
          <Text value={messageOf(error)} lenient />
        </p>
        <div>
          <Button onClick={retry}>Try again</Button>
        </div>
      </div>
    </Empty>
  );
}

/** Shows a resource's value, or that it is loading or has failed. */
export function Loaded<T>({
  resource,
  children,
}: {
  resource: Resource<T>;
  children: (value: T) => ComponentChildren;
}): VNode {
  const isLive = useCell(connection) === 'live';
  if (resource.state === 'loading') return <Loading />;
  if (resource.state === 'failed') return <Failure error={resource.error} retry={resource.reload} />;
  return (
    <>
      {resource.error !== undefined && isLive && (
        <Notice tone="warning">
          This may be out of date. <Text value={messageOf(resource.error)} lenient />
        </Notice>
      )}
      {children(resource.value)}
    </>
  );
}
