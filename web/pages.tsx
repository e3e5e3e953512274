import type { VNode } from 'preact';
import { InboxPage } from './inbox/inbox-page.js';
import { linkTo, useRoute } from './shell/route.js';
import { Page } from './ui/page.js';
import { Empty } from './ui/states.js';

export function CurrentPage(): VNode {
  const { section, id } = useRoute();
  switch (section) {
    case 'inbox':
      return <InboxPage group={id} />;
    default:
      return (
        <Page title="Not found">
          <Empty icon="alert" title="There is no such page">
            <a href={linkTo('inbox')}>Go to the inbox</a>
          </Empty>
        </Page>
      );
  }
}
