import type { ComponentChildren, VNode } from 'preact';

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger';

interface Props {
  tone?: Tone;
  children: ComponentChildren;
}

export function Badge({ tone = 'neutral', children }: Props): VNode {
  return (
    <span class="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function Notice({ tone = 'neutral', children }: Props): VNode {
  return (
    <div class="notice" data-tone={tone} role={tone === 'danger' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}
