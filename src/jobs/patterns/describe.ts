// One edit of a pattern, with all that differs from one item to the next.
import type { PatternEdit, PatternPiece, PatternVariation } from '../../contract/job-patterns.js';
import { clip } from '../../text/clip.js';
import type { Edit } from './edits.js';
import { tokensOf, type Shape } from './shapes.js';
import { KEPT } from './tokens.js';

/** From each end: the commonest say what is usual, and a mistake is likeliest among the rarest. */
const VALUES_AT_EACH_END = 10;
const VALUE_CHARS = 200;
const PIECE_CHARS = 2000;

export interface Member {
  position: number;
  key: string;
  digest: string;
  edits: Map<Shape, Edit[]>;
}

export function describeEdit(shape: Shape, all: readonly Member[]): PatternEdit {
  const members = all.filter(({ edits }) => edits.has(shape));
  const times = members.map(({ edits }) => edits.get(shape)?.length ?? 0);
  const { about, removed, added, example } = members[0]!.edits.get(shape)![0]!;
  const slots = [...new Set(shape.slots)].filter((slot) => slot !== undefined);
  const vary = (name: string, valueOf: (edit: Edit) => string): PatternVariation =>
    variationOf(name, members, (member) => (member.edits.get(shape) ?? []).map(valueOf));
  return {
    about,
    removed: piecesOf(removed, shape.slots),
    added: piecesOf(added, shape.slots.slice(removed.length)),
    items: members.length,
    times: { least: Math.min(...times), most: Math.max(...times) },
    variations: [
      ...slots.map((slot) => vary(nameOf(slot), (edit) => tokensOf(edit)[shape.slots.indexOf(slot)] ?? '')),
      vary('preceded by', ({ before }) => before),
      vary('followed by', ({ after }) => after),
      vary('in file', ({ otherFile = '' }) => otherFile),
    ].filter(({ values }) => values.some(({ text }) => text !== '')),
    example,
  };
}

function nameOf(slot: number): string {
  return `$${slot + 1}`;
}

function piecesOf(tokens: string[], slots: Shape['slots']): PatternPiece[] {
  const pieces: PatternPiece[] = [];
  for (const [at, text] of tokens.entries()) {
    const [slot, last] = [slots[at], pieces.at(-1)];
    if (slot !== undefined) pieces.push({ kind: 'varies', text: nameOf(slot) });
    else if (text === KEPT) pieces.push({ kind: 'kept', text: '…' });
    else if (last?.kind === 'text') last.text += text;
    else pieces.push({ kind: 'text', text });
  }
  return pieces.map(({ kind, text }) => ({ kind, text: clip(text, PIECE_CHARS) }));
}

function variationOf(
  name: string,
  members: readonly Member[],
  valuesOf: (member: Member) => string[],
): PatternVariation {
  const seen = new Map<string, { items: number; first: Member }>();
  for (const member of members) {
    for (const text of new Set(valuesOf(member))) {
      const value = seen.get(text) ?? { items: 0, first: member };
      seen.set(text, value);
      value.items++;
    }
  }
  const values = [...seen]
    .sort(([, a], [, b]) => b.items - a.items)
    .filter((_, at) => at < VALUES_AT_EACH_END || at >= seen.size - VALUES_AT_EACH_END)
    .map(([text, { items, first }]) => ({
      text: clip(text, VALUE_CHARS),
      items,
      example: { position: first.position, key: first.key },
    }));
  return { name, distinct: seen.size, values };
}
