import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { SessionDetail, TranscriptEntry, TranscriptPage } from '../../src/client/index.js';
import { useAction } from '../data/action.js';
import { useCan } from '../data/identity.js';
import { usePulse } from '../data/pulse.js';
import { Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Markdown } from '../ui/markdown.js';
import { isScrolledToEnd } from '../ui/output.js';
import { Loaded } from '../ui/states.js';
import { Prose, Text } from '../ui/text.js';
import { Activity } from './activity.js';
import { AttachmentRow } from './attachments.js';
import { CallRow } from './call-row.js';
import { Composer } from './composer.js';
import { useLiveTranscript } from './live-transcript.js';
import { isOwn } from './status.js';

type Turn = TranscriptPage['turns'][number];

export function Transcript({ session }: { session: SessionDetail }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  const fromEnd = useRef(0);
  const { resource, page, draft, printed, loadEarlier } = useLiveTranscript(
    session.id,
    () => isFollowing.current,
  );
  // No event says that a delay is over, or that the host has gone away.
  usePulse(resource.reload, page?.delay ? 3000 : 20_000, session.status === 'running');
  const earlier = useAction();
  const canSend = useCan('operator') && isOwn(session);
  // Earlier entries are put above what is being read, which must not move.
  useLayoutEffect(() => box.current?.scrollTo(0, box.current.scrollHeight - fromEnd.current), [page?.start]);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    if (isFollowing.current) element.scrollTo(0, element.scrollHeight);
    fromEnd.current = element.scrollHeight - element.scrollTop;
  });
  // Its end stays in sight when a phone is turned, or when the composer grows.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      if (isFollowing.current) box.current?.scrollTo(0, box.current.scrollHeight);
    });
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, [resource.state, page === undefined]);
  const noteScroll = ({ currentTarget: element }: { currentTarget: Element }): void => {
    isFollowing.current = isScrolledToEnd(element);
    fromEnd.current = element.scrollHeight - element.scrollTop;
  };

  return (
    <Loaded resource={resource}>
      {() =>
        page && (
          <div class="transcript card">
            <div
              ref={box}
              class="transcript-scroll"
              role="region"
              aria-label="Transcript"
              tabIndex={0}
              onScroll={noteScroll}
            >
              <div class="transcript-column">
                {page.start > 0 && (
                  <Button disabled={earlier.busy} onClick={() => earlier.run(loadEarlier)}>
                    Show earlier
                  </Button>
                )}
                {page.length === 0 && <p class="panel-note">Nothing has been said yet.</p>}
                <Entries session={session.id} page={page} printed={printed} />
                {draft && <Markdown value={draft} as="answer" />}
                {page.unread.map((text, index) => (
                  <Said key={index} by="Sent, not yet read" text={text} />
                ))}
                <Activity session={session} page={page} />
              </div>
            </div>
            {canSend && (
              <Composer session={session} onSent={() => ((isFollowing.current = true), resource.reload())} />
            )}
          </div>
        )
      }
    </Loaded>
  );
}

function Entries({
  session,
  page,
  printed,
}: {
  session: string;
  page: TranscriptPage;
  printed: Map<string, string>;
}): VNode {
  const { entries, turns } = page;
  const latest = turns.at(-1);
  return (
    <>
      {entries.map((entry, index) => (
        <Entry
          key={entry.position}
          session={session}
          entry={entry}
          printed={entry.calls.some(({ status }) => status === 'running') ? printed : undefined}
          ends={
            entries[index + 1]?.turn === entry.turn ? undefined : turns.find(({ id }) => id === entry.turn)
          }
        />
      ))}
      {latest && latest.id !== entries.at(-1)?.turn && <Ending turn={latest} />}
    </>
  );
}

interface EntryProps {
  session: string;
  entry: TranscriptEntry;
  printed?: Map<string, string>;
  /** The turn whose last entry it is. */
  ends?: Turn;
}

/** The same element is given again while nothing has changed, which spares the work of comparing it. */
function Entry({ session, entry, printed, ends }: EntryProps): VNode {
  const { author, text, thinking, calls, attachments } = entry;
  return useMemo(
    () => (
      <>
        {thinking && (
          <details class="thinking muted">
            <summary>Thinking</summary>
            <Prose value={thinking} lenient />
          </details>
        )}
        {text &&
          (author === 'assistant' ? (
            <Markdown value={text} as="answer" />
          ) : (
            <Said
              by={author === 'person' ? 'Person' : 'To the model'}
              text={text}
              isAside={author === 'system'}
            >
              {attachments?.map((attachment, index) => (
                <AttachmentRow key={index} session={session} attachment={attachment} />
              ))}
            </Said>
          ))}
        {calls.map((call) => (
          <CallRow key={call.key} session={session} call={call} printed={printed?.get(call.id)} />
        ))}
        {ends && <Ending turn={ends} />}
      </>
    ),
    [entry, printed, ends],
  );
}

interface SaidProps {
  by: string;
  text: string;
  isAside?: boolean;
  children?: ComponentChildren;
}

function Said({ by, text, isAside, children }: SaidProps): VNode {
  return (
    <div class={isAside ? 'said aside' : 'said'}>
      <div class="muted small">{by}</div>
      <Prose value={text} lenient />
      {children}
    </div>
  );
}

function Ending({ turn: { status, reason } }: { turn: Turn }): VNode | null {
  if (status === 'running' || (status === 'completed' && !reason)) return null;
  const opening = {
    failed: 'The turn failed',
    cancelled: 'The turn was cancelled',
    completed: 'The turn stopped early',
  }[status];
  return (
    <Notice tone={status === 'failed' ? 'danger' : 'neutral'}>
      <Text value={reason ? `${opening}: ${reason}` : `${opening}.`} lenient />
    </Notice>
  );
}
