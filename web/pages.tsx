import type { VNode } from 'preact';
import { useSeesOnlyInbox } from './data/identity.js';
import { DecisionPage } from './inbox/history/decision-page.js';
import { DecisionsPage } from './inbox/history/decisions-page.js';
import { InboxPage } from './inbox/inbox-page.js';
import { JobPage } from './jobs/job-page.js';
import { JobsPage } from './jobs/jobs-page.js';
import { ScriptPage } from './scripts/script-page.js';
import { ScriptsPage } from './scripts/scripts-page.js';
import { SessionPage } from './sessions/session-page.js';
import { SessionsPage } from './sessions/sessions-page.js';
import { linkTo, useRoute } from './shell/route.js';
import { Page } from './ui/page.js';
import { Empty } from './ui/states.js';
import { UsagePage } from './usage/usage-page.js';

export function CurrentPage(): VNode {
  const { section, id, query } = useRoute();
  if (useSeesOnlyInbox() && section !== 'inbox' && section !== 'decisions')
    return (
      <Page title="Not for this token">
        <Empty icon="alert" title="Your token sees only the requests of its groups">
          <a href={linkTo('inbox')}>Go to the inbox</a>
        </Empty>
      </Page>
    );
  switch (section) {
    case 'inbox':
      return <InboxPage group={id} request={query.get('request') ?? undefined} />;
    case 'decisions':
      return id === undefined ? <DecisionsPage /> : <DecisionPage key={id} id={id} />;
    case 'jobs':
      return id === undefined ? <JobsPage /> : <JobPage key={id} id={id} />;
    case 'scripts':
      return id === undefined ? <ScriptsPage /> : <ScriptPage key={id} id={id} />;
    case 'sessions':
      return id === undefined ? <SessionsPage /> : <SessionPage key={id} id={id} />;
    case 'usage':
      return <UsagePage />;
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
