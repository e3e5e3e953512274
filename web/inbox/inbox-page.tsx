import type { VNode } from 'preact';
import { Page } from '../ui/page.js';

export function InboxPage({ group }: { group?: string }): VNode {
  return <Page title="Inbox">{group}</Page>;
}
