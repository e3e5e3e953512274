import { Fragment, type ComponentChildren, type VNode } from 'preact';
import { Pager, usePaging } from './pager.js';

const LISTED = 10;

interface Props<T> {
  of: readonly T[];
  keyOf: (entry: T) => string;
  /** What its page is called in the address. */
  name?: string;
  /** Said if there are none. */
  empty?: string;
  /** Gives an `li`. */
  children: (entry: T) => ComponentChildren;
}

/** A list that has been loaded whole, a page at a time. */
export function PagedList<T>({ of, keyOf, name, empty, children }: Props<T>): VNode {
  const paging = usePaging(name);
  const from = Math.max(0, Math.trunc(Number(paging.after)) || 0);
  const shown = of.slice(from, from + LISTED);
  return (
    <div>
      {shown.length === 0 && empty && <p class="panel-note">{from > 0 ? 'No more.' : empty}</p>}
      <ul class="entries plain-list">
        {shown.map((entry) => (
          <Fragment key={keyOf(entry)}>{children(entry)}</Fragment>
        ))}
      </ul>
      <Pager paging={paging} next={from + LISTED < of.length ? String(from + LISTED) : undefined} />
    </div>
  );
}
