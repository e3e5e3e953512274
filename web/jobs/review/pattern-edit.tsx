import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PatternEdit, PatternPiece, PatternVariation } from '../../../src/client/index.js';
import { describeUse, shownPieces, shownValue, someValues } from '../../../src/jobs/patterns/wording.js';
import { formatCount } from '../../../src/text/count.js';
import { Button } from '../../ui/button.js';
import { Text } from '../../ui/text.js';
import { linkToItem } from './item-filter.js';

const FEW_VALUES = 4;
const MEANINGS = { text: undefined, kept: 'Code that did not change', varies: 'Differs from item to item' };

export function Edit({ edit, total, shape }: { edit: PatternEdit; total: number; shape: string }): VNode {
  const { removed, added, variations, example } = edit;
  return (
    <div class="pattern-edit">
      <div>
        <Sides removed={shownPieces(removed)} added={shownPieces(added)} />
        <p class="muted small pattern-use">{describeUse(edit, total)}</p>
        {(example.removed || example.added) && (
          <details>
            <summary class="muted small">An example</summary>
            <Example example={example} />
          </details>
        )}
      </div>
      <div class="variations">
        {variations.map((variation) => (
          <Variation key={variation.name} variation={variation} shape={shape} />
        ))}
      </div>
    </div>
  );
}

export function Example({ example: { removed, added } }: { example: PatternEdit['example'] }): VNode | null {
  const whole = (text: string): PatternPiece[] => (text === '' ? [] : shownPieces([{ kind: 'text', text }]));
  return <Sides removed={whole(removed)} added={whole(added)} />;
}

function Sides(sides: Record<'removed' | 'added', PatternPiece[]>): VNode | null {
  const shown = (['removed', 'added'] as const).filter((side) => sides[side].length > 0);
  if (shown.length === 0) return null;
  return (
    <div class="diff">
      {shown.map((side) => (
        <div class={`diff-line ${side}`}>
          <span class="pattern-sign">{side === 'added' ? '+' : '-'}</span>
          <bdi dir="ltr">
            {sides[side].map(({ kind, text }) => (
              <span class={`piece-${kind}`} title={MEANINGS[kind]}>
                <Text value={text} />
              </span>
            ))}
          </bdi>
        </div>
      ))}
    </div>
  );
}

function Variation({ variation, shape }: { variation: PatternVariation; shape: string }): VNode {
  const [isOpen, setOpen] = useState(false);
  const { commonest, hidden, rarest } = someValues(variation, isOpen ? Infinity : FEW_VALUES);
  const show = ({ text, items, example }: PatternVariation['values'][number]): VNode => (
    <a class="variation-value target" href={linkToItem(example.position, shape)} title={example.key}>
      <code>
        <Text value={shownValue(text)} />
      </code>{' '}
      <span class="muted small">×{formatCount(items)}</span>
    </a>
  );
  return (
    <div class="variation" role="group" aria-label={variation.name}>
      <span class="muted small">{variation.name}</span>
      <div class="row">
        {commonest.map(show)}
        {hidden > 0 &&
          (isOpen ? (
            <span class="muted small">{formatCount(hidden)} more, then the rarest:</span>
          ) : (
            <Button variant="quiet" onClick={() => setOpen(true)}>
              {formatCount(hidden)} more
            </Button>
          ))}
        {rarest.map(show)}
      </div>
    </div>
  );
}
