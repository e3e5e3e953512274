import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from './button.js';
import './lists.css';

export interface Paging {
  /** The cursor of the page that is shown. */
  after?: string;
  forward(next: string): void;
  back(): void;
}

export function usePaging(): Paging {
  const [cursors, setCursors] = useState<string[]>([]);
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
