import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApprovalView } from '../../src/client/index.js';
import { startOf } from '../../src/text/clip.js';
import { countOf } from '../../src/text/count.js';
import { Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Diff } from '../ui/diff.js';
import { Code, Text } from '../ui/text.js';

const CUT_DIFF = /^\\ The rest of this diff|… \[\d+ more characters\]$/m;
/** A whole diff says all that these do. */
const IN_DIFF = ['old_string', 'new_string', 'content', 'new_source'];
const CHARACTERS_AT_ONCE = 50_000;

export function fieldsOf(input: unknown): [string, unknown][] {
  return typeof input === 'object' && input !== null ? Object.entries(input) : [['input', input]];
}

/** Every field is shown, since a summary could leave out the part that matters. */
export function CallInput({
  request: { input, diff },
}: {
  request: Pick<ApprovalView, 'input' | 'diff'>;
}): VNode {
  const isCut = diff !== undefined && CUT_DIFF.test(diff);
  const fields = fieldsOf(input);
  const isInDiff = ([name, value]: [string, unknown]): boolean =>
    IN_DIFF.includes(name) ||
    value === diff ||
    (name === 'file_path' && diff?.split('\n', 2)[1] === `+++ ${String(value)}`);
  const folded = diff && !isCut ? fields.filter(isInDiff) : [];
  const show = ([name, value]: [string, unknown]): VNode => <Field key={name} name={name} value={value} />;
  return (
    <>
      {isCut && (
        <Notice tone="warning">The diff is too long to show whole. The input has all of the change.</Notice>
      )}
      {fields.length === 0 && <p class="muted">The call has no input.</p>}
      {fields.filter((field) => !folded.includes(field)).map(show)}
      {diff && <Diff value={diff} />}
      {folded.length > 0 && (
        <details>
          <summary class="muted small">
            The input behind this diff: {folded.map(([name]) => name).join(', ')}
          </summary>
          <div class="stack">{folded.map(show)}</div>
        </details>
      )}
    </>
  );
}

function Field({ name, value }: { name: string; value: unknown }): VNode {
  const [most, setMost] = useState(CHARACTERS_AT_ONCE);
  const text = typeof value === 'string' ? value : JSON.stringify(value ?? null, null, 2);
  const lines = text.split('\n').length;
  return (
    <div>
      <div class="field-name muted small">
        <Text value={name} />
        {lines > 1 && ` · ${countOf(lines, 'line')}`}
      </div>
      <Code value={startOf(text, most)} />
      {text.length > most && (
        <div class="diff-rest row">
          Not shown yet: {countOf(text.length - most, 'more character')}.
          <Button onClick={() => setMost(most * 2)}>Show more</Button>
        </div>
      )}
    </div>
  );
}
