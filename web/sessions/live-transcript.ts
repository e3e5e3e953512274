// The end of a transcript, kept current. Only what can still change is asked for again.
import { useMemo, useState } from 'preact/hooks';
import type { HoldfastClient, HoldfastEvent, TranscriptPage } from '../../src/client/index.js';
import { Cell, useCell } from '../data/cell.js';
import { useEvents } from '../data/events.js';
import { useResource, type Resource } from '../data/resource.js';
import { isStep } from './status.js';

export interface LiveTranscript {
  resource: Resource<unknown>;
  /** All the pages that are held, as one. */
  page?: TranscriptPage;
  draft: string;
  /** What running calls have printed since the page was read, by call id. */
  printed: Map<string, string>;
  loadEarlier(client: HoldfastClient): Promise<void>;
}

/** While the person follows the end, older entries are let go, so that a long session does not slow the page. */
const MOST_ENTRIES = 150;
const MOST_PIECES = 5000;

export function useLiveTranscript(id: string, isFollowing: () => boolean): LiveTranscript {
  const held = useMemo(() => new Cell<TranscriptPage | undefined>(undefined), [id]);
  const [pieces, setPieces] = useState<HoldfastEvent[]>([]);
  const resource = useResource(
    async (client) => {
      const page = await readOn(client, id, held);
      held.set(isFollowing() ? trimmed(page) : page);
    },
    [held],
    { refreshOn: (event) => event.session === id && isStep(event), pauseMs: 250 },
  );
  const isNew = (event: HoldfastEvent): boolean => event.id > (held.value?.lastEvent ?? 0);
  useEvents((batch) => {
    const added = batch.filter((event) => event.session === id && !isStep(event));
    if (added.length > 0) setPieces((earlier) => [...earlier, ...added].filter(isNew).slice(-MOST_PIECES));
  });

  const page = useCell(held);
  let draft = page?.draft ?? '';
  const printed = new Map<string, string>();
  for (const event of pieces.filter(isNew)) {
    if (event.type === 'text.delta') draft += event.text;
    if (event.type === 'call.progress')
      printed.set(event.call, (printed.get(event.call) ?? '') + textIn(event.update));
  }
  async function loadEarlier(client: HoldfastClient): Promise<void> {
    const earlier = await client.sessions.transcript(id, { before: held.value?.start });
    if (held.value?.start === earlier.end) held.set(joined(earlier, held.value));
  }
  return { resource, page, draft, printed, loadEarlier };
}

async function readOn(
  client: HoldfastClient,
  id: string,
  held: Cell<TranscriptPage | undefined>,
): Promise<TranscriptPage> {
  if (held.value) {
    const { entries, end } = held.value;
    // Only the last response can have calls that are not finished.
    const from = entries.findLast(({ author }) => author === 'assistant')?.position ?? end;
    const page = await client.sessions.transcript(id, { from, limit: 200 });
    if (page.end === page.length && page.length >= end) return joined(held.value, page);
  }
  return client.sessions.transcript(id);
}

function joined(earlier: TranscriptPage, later: TranscriptPage): TranscriptPage {
  const entries = [...earlier.entries.filter(({ position }) => position < later.start), ...later.entries];
  const shown = new Set(entries.map(({ turn }) => turn));
  const turns = earlier.turns.filter(
    ({ id }) => shown.has(id) && !later.turns.some((turn) => turn.id === id),
  );
  return { ...later, start: earlier.start, entries, turns: [...turns, ...later.turns] };
}

function trimmed(page: TranscriptPage): TranscriptPage {
  const first = page.entries.at(-MOST_ENTRIES);
  return first ? { ...page, start: first.position, entries: page.entries.slice(-MOST_ENTRIES) } : page;
}

function textIn(update: unknown): string {
  const text = (update as { text?: unknown } | null)?.text;
  return typeof text === 'string' ? text : '';
}
