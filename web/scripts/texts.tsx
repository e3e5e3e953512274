// A run's result and source, either of which may have millions of characters.
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ScriptView } from '../../src/client/index.js';
import { startOf } from '../../src/text/clip.js';
import { countOf, formatCount } from '../../src/text/count.js';
import { useResource } from '../data/resource.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Loaded } from '../ui/states.js';
import { Code } from '../ui/text.js';

const CHARACTERS_AT_ONCE = 50_000;

export function Result({ run: { result, counts } }: { run: ScriptView }): VNode | null {
  if (result === undefined || result === null) return null;
  return (
    <section class="card padded stack" aria-label="Result">
      <div class="row">
        <h2>Result</h2>
        {counts.failed > 0 && (
          <Badge tone="warning">
            {formatCount(counts.failed)} of {countOf(counts.total, 'agent')} failed
          </Badge>
        )}
      </div>
      <LongValue label="What the script returned" value={result} lenient />
    </section>
  );
}

export function Source({ run }: { run: ScriptView }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="card padded script-source" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Source and args</summary>
      {isOpen && <StoredSource run={run} />}
    </details>
  );
}

function StoredSource({ run: { script, revision } }: { run: ScriptView }): VNode {
  const stored = useResource((client) => client.scripts.source(script), [script, revision]);
  return (
    <Loaded resource={stored}>
      {({ source, args }) => (
        <div class="stack">
          <LongValue label="The script" value={source} />
          <p class="muted small">{args === undefined ? 'It was given no args.' : 'args'}</p>
          {args !== undefined && <LongValue label="Its args" value={JSON.stringify(args, null, 2)} />}
        </div>
      )}
    </Loaded>
  );
}

function LongValue({ label, value, lenient }: { label: string; value: unknown; lenient?: boolean }): VNode {
  const [most, setMost] = useState(CHARACTERS_AT_ONCE);
  const text = useMemo(() => (typeof value === 'string' ? value : JSON.stringify(value, null, 2)), [value]);
  return (
    <>
      <div class="script-text" role="group" aria-label={label} tabIndex={0}>
        <Code value={startOf(text, most)} lenient={lenient} />
      </div>
      {text.length > most && (
        <div class="row muted small">
          Not shown yet: {countOf(text.length - most, 'more character')}.
          <Button onClick={() => setMost(most * 2)}>Show more</Button>
        </div>
      )}
    </>
  );
}
