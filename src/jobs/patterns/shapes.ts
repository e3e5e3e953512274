// Decides which edits count as the same. They must agree in every sign, and may differ only where a name, string or
// number has many values. Where one value is the rule, the others are exceptions, and get shapes of their own.
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { shortDigest } from '../../text/ids.js';
import type { Edit } from './edits.js';
import { classOf } from './tokens.js';

const MOST_SLOTS = 8;
/** A value that more than this share of the items have is part of the edit. Names carry more meaning than literals. */
const RULE_SHARE = { word: 1 / 3, literal: 2 / 3, sign: 0 };

export interface Shape {
  id: string;
  /** For each token, the removed ones first: the number of its slot, from 0, or undefined if it is fixed. */
  slots: (number | undefined)[];
}

/** All the edits that are the same to the letter. */
interface Exact {
  frame: string;
  tokens: string[];
  edits: Edit[];
  items: number;
}

export function tokensOf({ removed, added }: Edit): string[] {
  return [...removed, ...added];
}

/** Takes each item's edits. */
export async function shapesOf(items: readonly (readonly Edit[])[]): Promise<Map<Edit, Shape>> {
  const skeletons = new Map<string, Exact[]>();
  for (const exact of await exactEdits(items)) {
    const masked = exact.tokens.map((token) => (classOf(token) === 'sign' ? token : classOf(token)));
    const skeleton = JSON.stringify([exact.frame, masked]);
    const alike = skeletons.get(skeleton) ?? [];
    skeletons.set(skeleton, alike);
    alike.push(exact);
  }
  const shapes = new Map<Edit, Shape>();
  const open = [...skeletons.values()];
  for (let group = open.pop(); group; group = open.pop()) {
    if (group.length > 1) await letOthersRun();
    const parts = splitAtRule(group);
    const shape = parts ? undefined : shapeOf(group);
    if (shape) for (const { edits } of group) for (const edit of edits) shapes.set(edit, shape);
    else for (const part of parts ?? group.map((exact) => [exact])) open.push(part);
  }
  return shapes;
}

async function exactEdits(items: readonly (readonly Edit[])[]): Promise<Iterable<Exact>> {
  const exacts = new Map<string, Exact>();
  for (const edits of items) {
    await letOthersRun();
    const made = new Set<Exact>();
    for (const edit of edits) {
      const frame = `${edit.about} ${edit.otherFile === undefined} ${edit.removed.length}`;
      const tokens = tokensOf(edit);
      const key = JSON.stringify([frame, tokens]);
      const exact = exacts.get(key) ?? { frame, tokens, edits: [], items: 0 };
      exacts.set(key, exact);
      exact.edits.push(edit);
      made.add(exact);
    }
    for (const exact of made) exact.items++;
  }
  return exacts.values();
}

/** Parts those that have the usual value in some place from those that do not. */
function splitAtRule(group: Exact[]): Exact[][] | undefined {
  if (group.length === 1) return undefined;
  const total = group.reduce((sum, { items }) => sum + items, 0);
  for (const [at, token] of (group[0]?.tokens ?? []).entries()) {
    const counts = new Map<string | undefined, number>();
    for (const { tokens, items } of group) counts.set(tokens[at], (counts.get(tokens[at]) ?? 0) + items);
    if (counts.size === 1) continue;
    const [usual, count] = [...counts].reduce((most, one) => (one[1] > most[1] ? one : most));
    if (count / total > RULE_SHARE[classOf(token)])
      return [true, false].map((has) => group.filter(({ tokens }) => (tokens[at] === usual) === has));
  }
  return undefined;
}

/** Undefined if they share too little: one word for another is not a pattern. */
function shapeOf(group: Exact[]): Shape | undefined {
  const { frame, tokens } = group[0]!;
  // Places that always have the same value as each other share a slot.
  const columns = new Map<string, number>();
  const slots = tokens.map((token, at) => {
    if (group.every((other) => other.tokens[at] === token)) return undefined;
    const column = JSON.stringify(group.map((other) => other.tokens[at]));
    if (!columns.has(column)) columns.set(column, columns.size);
    return columns.get(column);
  });
  const fixedWords = tokens.filter((token, at) => slots[at] === undefined && classOf(token) === 'word');
  if (columns.size > Math.min(MOST_SLOTS, fixedWords.length * 2)) return undefined;
  return { id: shortDigest(JSON.stringify([frame, tokens.map((token, at) => slots[at] ?? token)])), slots };
}
