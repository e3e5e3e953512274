import { Fragment, type ComponentChildren, type VNode } from 'preact';
import './lists.css';

/** Names beside their values. A name without a value is left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(of).map(
        ([name, value]) =>
          Boolean(value) && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
