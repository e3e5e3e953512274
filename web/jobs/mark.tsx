import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useScheme } from '../shell/theme.js';
import { drawMark } from './map-drawing.js';
import type { ItemStatus } from './states.js';

const SIDE = 36;

/** A state's mark, as the map draws it. */
export function Mark({ status }: { status: ItemStatus }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const context = canvas.current?.getContext('2d');
    context?.clearRect(0, 0, SIDE, SIDE);
    if (context) drawMark(context, status, SIDE);
  }, [status, useScheme()]);
  return <canvas ref={canvas} class="mark" width={SIDE} height={SIDE} aria-hidden="true" />;
}
