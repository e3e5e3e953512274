// The map's geometry and its marks. Each state has a shape of its own, so that colour is not needed to read it.
import { tokenValue } from '../shell/theme.js';
import { ITEM_STATUSES, ITEM_TONES, letterOf, type ItemStatus } from './states.js';

export interface Grid {
  /** The side of a cell with its gap, in the screen's own pixels, so that no mark is blurred. */
  pitch: number;
  columns: number;
  rows: number;
}

const [LEAST_PITCH, MOST_PITCH] = [4, 28];

/** The largest cells with which all items fit, or else the smallest that can be told apart. */
export function gridFor(count: number, width: number, height: number): Grid {
  for (let side = MOST_PITCH; ; side -= 1) {
    const pitch = Math.round(side * devicePixelRatio);
    const columns = Math.max(1, Math.floor((width * devicePixelRatio) / pitch));
    const rows = Math.ceil(count / columns);
    if (rows * side <= height || side === LEAST_PITCH) return { pitch, columns, rows };
  }
}

export function drawMark(context: CanvasRenderingContext2D, status: ItemStatus, side: number): void {
  context.fillStyle = context.strokeStyle = tokenValue(`--${ITEM_TONES[status]}-solid`);
  context.lineWidth = Math.max(1, side / 4.5);
  const [half, edge] = [side / 2, context.lineWidth / 2];
  context.beginPath();
  switch (status) {
    case 'succeeded':
      context.roundRect(0, 0, side, side, side / 5);
      return context.fill();
    case 'merged':
      context.moveTo(edge, half);
      context.lineTo(side * 0.4, side - 2 * edge);
      context.lineTo(side - edge, 2 * edge);
      return context.stroke();
    case 'unchanged':
      context.fillStyle = tokenValue('--neutral');
      context.rect(0, half - context.lineWidth / 1.5, side, context.lineWidth * 1.5);
      return context.fill();
    case 'reverted':
      context.strokeStyle = tokenValue('--neutral');
      context.moveTo(edge, side - edge);
      context.lineTo(side - edge, edge);
      return context.stroke();
    case 'pending':
      context.arc(half, half, Math.max(1, side / 5), 0, 2 * Math.PI);
      return context.fill();
    case 'running':
      context.arc(half, half, half - edge, 0, 2 * Math.PI);
      return context.stroke();
    case 'waiting':
      context.moveTo(half, 0);
      context.lineTo(side, side);
      context.lineTo(0, side);
      return context.fill();
    case 'parked':
      for (const x of [side * 0.1, side * 0.6]) context.rect(x, 0, side * 0.3, side);
      return context.fill();
    case 'cancelled':
      context.fillStyle = tokenValue('--neutral');
      context.rect(side / 5, side / 5, side * 0.6, side * 0.6);
      return context.fill();
    case 'blocked':
      context.rect(edge, edge, side - 2 * edge, side - 2 * edge);
      return context.stroke();
    case 'failed':
      for (const x of [edge, side - edge]) {
        context.moveTo(x, edge);
        context.lineTo(side - x, side - edge);
      }
      return context.stroke();
  }
}

/** Sizes and clears the canvas. The function that it returns draws only the cells that have changed. */
export function preparePainter(
  canvas: HTMLCanvasElement,
  { pitch, columns, rows }: Grid,
): (states: string) => void {
  [canvas.width, canvas.height] = [columns * pitch, rows * pitch];
  const context = canvas.getContext('2d');
  const marks = new Map(ITEM_STATUSES.map((status) => [letterOf(status), spriteOf(status, pitch)]));
  let drawn = '';
  return (states) => {
    for (let start = 0, end = 1; context && start < states.length; start = end, end += 1) {
      if (states[start] === drawn[start]) continue;
      // Like neighbours in a row are filled at once.
      while (end % columns !== 0 && states[end] === states[start]) end += 1;
      const [x, y] = [(start % columns) * pitch, Math.floor(start / columns) * pitch];
      context.clearRect(x, y, (end - start) * pitch, pitch);
      context.fillStyle = marks.get(states.charAt(start)) ?? 'transparent';
      context.fillRect(x, y, (end - start) * pitch, pitch);
    }
    drawn = states;
  };
}

function spriteOf(status: ItemStatus, pitch: number): CanvasPattern | null {
  const context = Object.assign(document.createElement('canvas'), { width: pitch, height: pitch }).getContext(
    '2d',
  );
  if (!context) return null;
  drawMark(context, status, pitch - gapOf(pitch));
  return context.createPattern(context.canvas, 'repeat');
}

export function gapOf(pitch: number): number {
  return Math.max(1, Math.round(pitch / 6));
}
