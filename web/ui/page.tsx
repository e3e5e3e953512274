import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { Cell } from '../data/cell.js';
import { asLastLeft } from '../shell/last-visit.js';
import { Icon } from './icon.js';
import { Text } from './text.js';

export const pageTitle = new Cell('');

interface Props {
  title: string;
  /** Beside the title. */
  badge?: ComponentChildren;
  /** Under the title. */
  subtitle?: ComponentChildren;
  back?: { href: string; label: string };
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, badge, subtitle, back, actions, children }: Props): VNode {
  useEffect(() => pageTitle.set(title), [title]);
  return (
    <div class="page">
      <div class="page-head">
        <div>
          {back && (
            <a class="back" href={asLastLeft(back.href)}>
              <Icon name="left" />
              {back.label}
            </a>
          )}
          <div class="row">
            <h1>
              <Text value={title} />
            </h1>
            {badge}
          </div>
          {subtitle && <div class="muted">{subtitle}</div>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}
