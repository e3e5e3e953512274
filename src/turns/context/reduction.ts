// Chooses how a conversation is to shrink. Each change breaks the provider's cache, so each frees a lot.
import type { View } from '../../store/tables/models.js';
import type { Conversation, Shown } from './conversation.js';

/** Of the allowance, unless the option says otherwise. */
const RESULTS_SHARE = 0.6;
/** Of the budget for results, what a batch of references leaves. */
const RESULTS_KEPT = 0.4;
/** References will do in place of a summary if they get the conversation down to this share. */
const RELIEF_SHARE = 0.6;
/** The latest messages, up to this share, stay beside a summary. */
const TAIL_SHARE = 0.2;
/** A summary of less frees too little. */
const LEAST_HEAD_SHARE = 0.1;

export type Reduction =
  | { how: 'references'; view: View }
  /** `head` is to be summarised. */
  | { how: 'summary'; head: readonly Shown[] };

export interface Bounds {
  allowance: number;
  resultBudget?: number;
  /** The server has refused the conversation as it is now, so anything that frees room is worth it. */
  refused: boolean;
}

export function planReduction(conversation: Conversation, bounds: Bounds): Reduction | undefined {
  const { entries, tokens, isComplete } = conversation;
  const { allowance, resultBudget = allowance * RESULTS_SHARE, refused } = bounds;
  const isFull = tokens > allowance || !isComplete;
  if (!isFull && sum(entries, 'largeTokens') <= resultBudget) return undefined;

  // The model has yet to see the results that follow its latest response.
  const seen = isComplete ? entries.slice(0, Math.max(0, entries.findLastIndex(isResponse))) : entries;
  const kept = isComplete ? Math.min(resultBudget, allowance * RESULTS_SHARE) * RESULTS_KEPT : 0;
  const old = seen.slice(0, startOfTail(entries, 'largeTokens', kept));
  const relieves = tokens - sum(old, 'largeTokens') <= allowance * RELIEF_SHARE;
  const references = !isFull || relieves ? referToAll(conversation, old) : undefined;
  if (references || !isFull) return references;

  const head = entries.slice(0, findCut(entries, startOfTail(entries, 'tokens', allowance * TAIL_SHARE)));
  const isWorthIt = refused || !isComplete || sum(head, 'tokens') >= allowance * LEAST_HEAD_SHARE;
  if (head.length > 0 && isWorthIt) return { how: 'summary', head };
  return referToAll(conversation, entries);
}

/** Sets aside all that is large, up to the last of `entries`. */
export function referToAll(
  { view, length }: Conversation,
  entries: readonly Shown[],
): Extract<Reduction, { how: 'references' }> | undefined {
  const large = entries.filter(({ largeTokens }) => largeTokens > 0);
  const [first, last] = [large[0], large.at(-1)];
  if (!first || !last) return undefined;
  // Thinking before the first change is still valid, and dropping it would break the cache from there on.
  const earlier = view.unsigned.filter(([, to]) => to < first.position);
  const from = Math.min(first.position, view.unsigned[earlier.length]?.[0] ?? Infinity);
  return {
    how: 'references',
    view: { ...view, referencesBefore: last.position + 1, unsigned: [...earlier, [from, length]] },
  };
}

/** The index from which the entries add up to at most `most`. */
function startOfTail(entries: readonly Shown[], size: 'tokens' | 'largeTokens', most: number): number {
  let total = 0;
  return entries.findLastIndex((entry) => (total += entry[size]) > most) + 1;
}

/** The first index from `wanted` on at which no call is split from its result, or else the last before it. */
function findCut(entries: readonly Shown[], wanted: number): number {
  const cut = entries.findIndex((entry, index) => index >= wanted && !holdsResults(entry));
  if (cut >= 0) return cut;
  const last = entries.findLastIndex((entry) => !holdsResults(entry));
  return Math.max(0, last);
}

export function holdsResults({ message }: Shown): boolean {
  return message.content[0]?.type === 'tool_result';
}

function isResponse({ message }: Shown): boolean {
  return message.role === 'assistant';
}

function sum(entries: readonly Shown[], size: 'tokens' | 'largeTokens'): number {
  return entries.reduce((total, entry) => total + entry[size], 0);
}
