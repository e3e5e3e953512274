import type { ComponentChildren, VNode } from 'preact';
import { formatCount } from '../../src/text/count.js';
import { useCell } from '../data/cell.js';
import { connection } from '../data/events.js';
import { useMe, useSeesOnlyInbox } from '../data/identity.js';
import { signOut } from '../data/sign-in.js';
import { Button } from '../ui/button.js';
import { Icon } from '../ui/icon.js';
import { Text } from '../ui/text.js';
import { Toasts } from '../ui/toast.js';
import { asLastLeft } from './last-visit.js';
import { linkTo, useRoute } from './route.js';
import { theme, THEMES } from './theme.js';
import './layout.css';

const SECTIONS = [
  ['inbox', 'Inbox'],
  ['decisions', 'Decisions'],
  ['jobs', 'Jobs'],
  ['scripts', 'Scripts'],
  ['sessions', 'Sessions'],
  ['usage', 'Usage'],
] as const;

export function Layout({ waiting, children }: { waiting: number; children: ComponentChildren }): VNode {
  const { section } = useRoute();
  const { name, role, groups = [] } = useMe();
  const sections = useSeesOnlyInbox() ? SECTIONS.slice(0, 2) : SECTIONS;
  return (
    <>
      <header class="top">
        <div class="top-bar">
          <a class="brand" href={linkTo('inbox')} aria-label="Holdfast">
            <Icon name="anchor" />
            <span>Holdfast</span>
          </a>
          <nav aria-label="Sections">
            {sections.map(([id, label]) => (
              <a
                key={id}
                href={id === section || id === 'inbox' ? linkTo(id) : asLastLeft(linkTo(id))}
                aria-current={id === section ? 'page' : undefined}
              >
                {label}
                {id === 'inbox' && waiting > 0 && <span class="top-count">{formatCount(waiting)}</span>}
              </a>
            ))}
          </nav>
          <span class="top-me muted">
            <strong>
              <Text value={name} />
            </strong>{' '}
            · {role}
            {groups.length > 0 && <Text value={` · ${groups.join(', ')}`} />}
          </span>
          <Toasts />
          <ThemeSwitch />
          <Button variant="quiet" icon="leave" label="Sign out" onClick={() => void signOut()} />
        </div>
        <div role="status">
          {useCell(connection) === 'lost' && (
            <p class="top-lost">
              <strong>Disconnected.</strong> What you see may be out of date. Reconnecting…
            </p>
          )}
        </div>
      </header>
      <main>{children}</main>
    </>
  );
}

function ThemeSwitch(): VNode {
  const current = useCell(theme);
  const next = THEMES[(THEMES.indexOf(current) + 1) % THEMES.length]!;
  const label = `Theme: ${current}. Switch to ${next}`;
  return <Button variant="quiet" icon={current} label={label} onClick={() => theme.set(next)} />;
}
