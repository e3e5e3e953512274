import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { countOf } from '../../src/text/count.js';
import { Button } from './button.js';
import { readDiff, type DiffLine } from '../../src/text/diff-lines.js';
import { Text } from './text.js';

const LINES_AT_ONCE = 2000;

/** A unified diff of any number of files. With `brief`, one that git made names each file once, not four times. */
export function Diff({ value, brief }: { value: string; brief?: boolean }): VNode {
  const lines = useMemo(
    () => (brief ? readDiff(value).flatMap(shortenHead) : readDiff(value)),
    [value, brief],
  );
  const [most, setMost] = useState(LINES_AT_ONCE);
  const rows = useMemo(
    () =>
      lines.slice(0, most).map(({ kind, text, before, after }) => (
        <div class={`diff-line ${kind}`}>
          {(before ?? after) !== undefined &&
            [before, after].map((number) => (
              <span class="diff-number" aria-hidden="true">
                {number}
              </span>
            ))}
          <Text value={text} />
        </div>
      )),
    [lines, most],
  );
  return (
    <div class="diff" role="group" aria-label="Diff">
      {rows}
      {lines.length > most && (
        <div class="diff-rest row">
          Not shown yet: {countOf(lines.length - most, 'more line')}.
          <Button onClick={() => setMost(most + LINES_AT_ONCE)}>Show more</Button>
        </div>
      )}
    </div>
  );
}

function shortenHead(line: DiffLine): DiffLine[] {
  if (line.kind !== 'head') return [line];
  if (/^(index|---|\+\+\+) /.test(line.text)) return [];
  return [{ ...line, text: line.text.replace(/^diff --git a\/(.+) b\/\1$/, '$1') }];
}
