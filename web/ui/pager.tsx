import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { setQuery } from '../shell/query.js';
import { useRoute } from '../shell/route.js';
import { Button } from './button.js';
import './lists.css';

export interface Paging {
  /** The cursor of the page that is shown. */
  after?: string;
  forward(next: string): void;
  back(): void;
}

/** With a `name`, the page is kept in the address under it. Only a list inside a dialog goes without. */
export function usePaging(name?: string): Paging {
  const [own, setOwn] = useState<string[]>([]);
  const { query } = useRoute();
  const cursors = name === undefined ? own : query.getAll(name);
  const setCursors = (next: string[]): void =>
    name === undefined ? setOwn(next) : setQuery({ [name]: next });
  return {
    after: cursors.at(-1),
    forward: (next) => setCursors([...cursors, next]),
    back: () => setCursors(cursors.slice(0, -1)),
  };
}

interface Props {
  paging: Paging;
  next?: string;
  words?: [back: string, forward: string];
}

/** Nothing, if there is only one page. */
export function Pager({ paging, next, words = ['Previous', 'Next'] }: Props): VNode | null {
  if (paging.after === undefined && next === undefined) return null;
  return (
    <div class="pager row">
      <Button variant="quiet" icon="left" disabled={paging.after === undefined} onClick={paging.back}>
        {words[0]}
      </Button>
      <Button
        variant="quiet"
        icon="right"
        disabled={next === undefined}
        onClick={() => next && paging.forward(next)}
      >
        {words[1]}
      </Button>
    </div>
  );
}
