// Temporal refuses a payload above 2 MB, and a result that it refused would be tried for ever.
import type { TurnView } from '../contract/turns.js';
import type { TurnOutcome } from './contract.js';

/** Leaves room for a payload codec. */
const MOST_BYTES = 1024 * 1024;

interface Part {
  path: string;
  /** In bytes. */
  saves: number;
  leaveOut: () => unknown;
}

/** Leaves out the largest parts until the rest fits, and names them. */
export function fitOutcome(view: TurnView): TurnOutcome {
  let excess = bytesOf(view) - MOST_BYTES;
  if (excess <= 0) return view;
  const note = `[Too large for a workflow's history. Read turn ${view.turn} from Holdfast.]`;
  const omitted: string[] = [];
  const outcome = { ...structuredClone(view), omitted };
  const part = (path: string, value: unknown, leaveOut: () => unknown): Part => ({
    path,
    saves: bytesOf(value) - note.length - path.length - 8,
    leaveOut,
  });
  const parts = [
    ...outcome.results.map((result, at) =>
      part(`results[${at}].content`, result.content, () => (result.content = note)),
    ),
    ...(['messages', 'notices'] as const).map((field) =>
      part(field, view[field], () => (outcome[field] = [note])),
    ),
    ...(['text', 'error', 'stopped'] as const).map((field) =>
      part(field, view[field], () => (outcome[field] = note)),
    ),
  ].sort((one, other) => other.saves - one.saves);
  // A workflow acts on the output, so that goes last, unless it cannot fit even alone.
  const output = part('output', view.output, () => delete outcome.output);
  for (const { path, saves, leaveOut } of output.saves > MOST_BYTES
    ? [output, ...parts]
    : [...parts, output]) {
    if (excess <= 0 || saves <= 0) continue;
    leaveOut();
    omitted.push(path);
    excess -= saves;
  }
  return outcome;
}

function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value ?? null));
}
