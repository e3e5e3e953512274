import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import type { ScriptLogEntry, ScriptView } from '../../src/client/index.js';
import { useResource } from '../data/resource.js';
import { useQueryValue } from '../shell/query.js';
import { Button } from '../ui/button.js';
import { isScrolledToEnd } from '../ui/output.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';

const LISTED = 200;
const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });

/** The end of the log, which it follows, or else one earlier page. */
export function Log({ run }: { run: ScriptView }): VNode {
  const [place, setPlace] = useQueryValue('log');
  const after = place !== undefined && /^\d{1,9}$/.test(place) ? Number(place) : undefined;
  const setAfter = (position: number | undefined): void => setPlace(position?.toString());
  const page = useResource(
    (client) => client.scripts.log(run.script, { after, last: after === undefined, limit: LISTED }),
    [after],
  );
  useEffect(page.reload, [run]);
  const skipped = (page.value?.entries[0]?.position ?? 1) - 1;
  return (
    <section class="card" aria-label="Log">
      <div class="panel-head">
        <h2>Log</h2>
        <div class="row">
          {skipped > 0 && (
            <Button variant="quiet" onClick={() => setAfter(Math.max(0, skipped - LISTED))}>
              Earlier
            </Button>
          )}
          {after !== undefined && page.value?.next !== undefined && (
            <Button variant="quiet" onClick={() => setAfter(after + LISTED)}>
              Later
            </Button>
          )}
          {after !== undefined && (
            <Button variant="quiet" onClick={() => setAfter(undefined)}>
              Latest
            </Button>
          )}
        </div>
      </div>
      <Loaded resource={page}>
        {({ entries }) =>
          entries.length === 0 ? <p class="panel-note">Nothing is logged.</p> : <Entries entries={entries} />
        }
      </Loaded>
    </section>
  );
}

function Entries({ entries }: { entries: ScriptLogEntry[] }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [entries.at(-1)?.position]);
  return (
    <div
      ref={box}
      class="script-log mono"
      role="group"
      aria-label="Entries"
      tabIndex={0}
      onScroll={({ currentTarget }) => (isAtEnd.current = isScrolledToEnd(currentTarget))}
    >
      {entries.map(({ position, kind, text, at }) => (
        <div key={position} data-kind={kind}>
          <time class="muted" dateTime={at}>
            {clock.format(new Date(at))}
          </time>
          <span>
            <Text value={text} lenient />
          </span>
        </div>
      ))}
    </div>
  );
}
