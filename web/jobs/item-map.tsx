import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ItemStates } from '../../src/client/index.js';
import { pause } from '../../src/client/platform.js';
import { formatCount } from '../../src/text/count.js';
import { useResource } from '../data/resource.js';
import { navigate } from '../shell/route.js';
import { useScheme } from '../shell/theme.js';
import { gapOf, gridFor, preparePainter } from './map-drawing.js';
import { linkToItem } from './review/item-filter.js';
import { Path } from '../ui/path.js';
import { statusOfLetter } from './states.js';
import { useWidth } from './width.js';

const HEIGHT = 400;
const REST_MS = 120;

export function ItemMap({
  job,
  map: { first, states },
  selected,
}: {
  job: string;
  map: ItemStates;
  selected: number;
}): VNode {
  const box = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const paint = useRef<(states: string) => void>(null);
  const [hovered, setHovered] = useState<number>();
  const width = useWidth(box);
  const scheme = useScheme();
  const grid = useMemo(
    () => (width > 0 ? gridFor(states.length, width, HEIGHT) : undefined),
    [states.length, width, devicePixelRatio],
  );
  useLayoutEffect(() => {
    if (canvas.current && grid) paint.current = preparePainter(canvas.current, grid);
  }, [grid, scheme]);
  useLayoutEffect(() => paint.current?.(states), [states, grid, scheme]);

  const { pitch = 0, columns = 1, rows = 0 } = grid ?? {};
  const cell = pitch / devicePixelRatio;
  const indexAt = ({ offsetX, offsetY }: MouseEvent): number | undefined => {
    const index = Math.floor(offsetY / cell) * columns + Math.min(columns - 1, Math.floor(offsetX / cell));
    return index >= 0 && index < states.length ? index : undefined;
  };
  const ringed = hovered ?? selected - first;
  const [left, top] = [(ringed % columns) * cell, Math.floor(ringed / columns) * cell];
  const side = `${cell - gapOf(pitch) / devicePixelRatio}px`;
  return (
    <div ref={box} class="item-map">
      <canvas
        ref={canvas}
        role="img"
        aria-label="A map of the items by state. The list of items has the same."
        style={{
          width: `${columns * cell}px`,
          height: `${rows * cell}px`,
          cursor: hovered === undefined ? '' : 'pointer',
        }}
        onPointerMove={(event) => event.pointerType !== 'touch' && setHovered(indexAt(event))}
        onPointerLeave={() => setHovered(undefined)}
        onClick={(event) => {
          const index = indexAt(event);
          if (index !== undefined) navigate(linkToItem(first + index));
        }}
      />
      {ringed >= 0 && ringed < states.length && (
        <i class="item-ring" style={{ left: `${left}px`, top: `${top}px`, width: side, height: side }} />
      )}
      {hovered !== undefined && (
        <div
          class="item-tip"
          style={{
            top: `${top + cell + 6}px`,
            ...(left < width / 2 ? { left: `${left}px` } : { right: `${width - left - cell}px` }),
          }}
        >
          <ItemName job={job} position={first + hovered} />
          <span class="muted">
            Item {formatCount(first + hovered)} · {statusOfLetter(states[hovered])}
          </span>
        </div>
      )}
    </div>
  );
}

/** Asks for the item's key only once the pointer rests on it. */
function ItemName({ job, position }: { job: string; position: number }): VNode {
  const latest = useRef(position);
  latest.current = position;
  const { value } = useResource(
    async (client) => {
      await pause(REST_MS);
      return latest.current === position ? client.jobs.item(job, position) : undefined;
    },
    [job, position],
  );
  return <Path value={value?.key ?? '…'} />;
}
