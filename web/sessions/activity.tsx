import type { VNode } from 'preact';
import { useCallback, useState } from 'preact/hooks';
import type { SessionDetail, TranscriptPage } from '../../src/client/index.js';
import { usePulse } from '../data/pulse.js';
import { Notice } from '../ui/badge.js';
import { formatDuration } from '../ui/measures.js';
import { Text } from '../ui/text.js';

/** The transcript's last line: that the turn works, or why it cannot. */
export function Activity({ session, page }: { session: SessionDetail; page: TranscriptPage }): VNode | null {
  const { delay } = page;
  const [, redraw] = useState({});
  const tick = useCallback(() => redraw({}), []);
  usePulse(tick, 1000, delay?.nextTryAt !== undefined);
  if (!delay) return session.status === 'running' ? <p class="working muted small">Working…</p> : null;
  const leftMs = Date.parse(delay.nextTryAt ?? '') - Date.now();
  return (
    <Notice tone="warning">
      <Text value={delay.reason.trimEnd().replace(/[^.!?…]$/u, '$&.')} lenient />{' '}
      {delay.nextTryAt !== undefined && (
        <span aria-live="off">
          {leftMs > 0
            ? `Next try in ${formatDuration(Math.ceil(leftMs / 1000) * 1000)}.`
            : 'Trying again now.'}
        </span>
      )}
    </Notice>
  );
}
