import type { VNode } from 'preact';
import type { SessionDetail } from '../../src/client/index.js';
import { countOf, formatCount } from '../../src/text/count.js';
import { listLabels } from '../../src/text/labels.js';
import { useAction } from '../data/action.js';
import { useCan, useMe } from '../data/identity.js';
import { useResource } from '../data/resource.js';
import { linkWith, useQueryValue } from '../shell/query.js';
import { linkTo, useRoute } from '../shell/route.js';
import { Button } from '../ui/button.js';
import { Icon } from '../ui/icon.js';
import { describeUsage } from '../ui/measures.js';
import { Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { toast } from '../ui/toast.js';
import { AgentTree } from './agent-tree.js';
import { Artifacts } from './artifacts/artifacts.js';
import { Directory } from './call-words.js';
import { Changes } from './changes.js';
import { RenameDialog } from './rename-dialog.js';
import { RewindControls } from './rewind/rewind.js';
import { hasOpenTurn, isOwn, isStep, SessionBadge, titleOf } from './status.js';
import { Tasks } from './tasks.js';
import { Timeline } from './timeline.js';
import { Transcript } from './transcript.js';
import './sessions.css';

const VIEWS = [
  { name: 'transcript', label: 'Transcript', View: Transcript },
  { name: 'timeline', label: 'Timeline', View: Timeline },
  { name: 'agents', label: 'Agents', View: AgentTree },
  { name: 'changes', label: 'Changes', View: Changes },
  { name: 'tasks', label: 'Tasks', View: Tasks },
  { name: 'artifacts', label: 'Artifacts', View: Artifacts },
] as const;

export function SessionPage({ id }: { id: string }): VNode {
  const resource = useResource((client) => client.sessions.get(id), [id], {
    refreshOn: (event) => event.session === id && isStep(event),
  });
  const asked = useRoute().query.get('view');
  const session = resource.value;
  // A job's own session says nothing. Its items do.
  const current = VIEWS.find(({ name }) => name === asked) ?? VIEWS[session?.job === id ? 2 : 0];
  return (
    <Page
      title={session ? titleOf(session) : id}
      back={backFrom(session)}
      badge={session && session.job !== id && <SessionBadge session={session} />}
      subtitle={session && <Particulars session={session} />}
      actions={session && <Actions session={session} onRenamed={resource.reload} />}
    >
      <Loaded resource={resource}>
        {(shown) => (
          <>
            <nav class="tabs" aria-label="Views of the session">
              {VIEWS.filter(({ name }) => name !== 'changes' || isOwn(shown)).map(({ name, label }) => (
                <a
                  key={name}
                  href={linkWith({ view: name })}
                  aria-current={name === current.name ? 'page' : undefined}
                >
                  {label}{' '}
                  {name === 'agents' && shown.agents > 0 && (
                    <span class="badge" data-tone="neutral">
                      {formatCount(shown.agents)}
                    </span>
                  )}
                </a>
              ))}
            </nav>
            <Directory.Provider value={shown.cwd}>
              <current.View session={shown} />
            </Directory.Provider>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function backFrom(session: SessionDetail | undefined): { href: string; label: string } {
  if (session?.job !== undefined && [session.id, session.parent].includes(session.job))
    return { href: linkTo('jobs', session.job), label: 'Job' };
  if (session?.parent !== undefined)
    return { href: linkTo('sessions', session.parent), label: 'Parent session' };
  return { href: linkTo('sessions'), label: 'Sessions' };
}

function Particulars({ session }: { session: SessionDetail }): VNode {
  const { id, title, background, model, mode, usage, host, cwd, metadata } = session;
  const text = [
    background?.tasks && `${countOf(background.tasks, 'task')} running`,
    background?.agents && `${countOf(background.agents, 'agent')} running`,
    title && id,
    ...listLabels(metadata),
    model,
    mode && `${mode} mode`,
    describeUsage(usage),
    host && `on ${host}`,
    cwd,
  ]
    .filter(Boolean)
    .join(' · ');
  return (
    <span class="session-particulars">
      <Text value={text} />
    </span>
  );
}

function Actions({ session, onRenamed }: { session: SessionDetail; onRenamed: () => void }): VNode {
  const { id, workflow } = session;
  const [dialog, setDialog] = useQueryValue('dialog', { oneOf: ['rename'] });
  const isOperator = useCan('operator');
  const { temporalUi } = useMe();
  const { busy, run } = useAction();
  const interrupt = (): void =>
    run(async (client) => {
      const { interrupted } = await client.sessions.interrupt(id);
      toast(interrupted ? 'Interrupting the turn.' : 'The turn had already ended.');
    });
  return (
    <>
      {isOperator && isOwn(session) && (
        <>
          <Button onClick={() => setDialog('rename')}>Rename</Button>
          {dialog && (
            <RenameDialog session={session} onRenamed={onRenamed} onClose={() => setDialog(undefined)} />
          )}
          {!hasOpenTurn(session) && <RewindControls session={session} />}
        </>
      )}
      {isOperator && hasOpenTurn(session) && (
        <Button variant="danger" disabled={busy} onClick={interrupt}>
          Interrupt
        </Button>
      )}
      {temporalUi && workflow && (
        <a
          class="button"
          href={`${temporalUi}/workflows/${encodeURIComponent(workflow)}`}
          target="_blank"
          rel="noreferrer"
        >
          Open in Temporal <Icon name="external" />
        </a>
      )}
    </>
  );
}
