import type { VNode } from 'preact';
import type { ApprovalView } from '../../src/client/index.js';
import { countOf } from '../../src/text/count.js';
import { Badge } from '../ui/badge.js';
import { Label } from '../ui/path.js';
import { Brief } from './brief.js';
import type { Verdicts } from './verdicts.js';

interface Props {
  listed: ApprovalView[];
  at: number;
  unlisted: number;
  verdicts: Verdicts;
  onOpen: (at: number) => void;
}

/** A request that is decided keeps its row. */
export function Members({ listed, at, unlisted, verdicts, onOpen }: Props): VNode {
  return (
    <section class="members card" aria-label="Requests in this group">
      <h3>In this group</h3>
      <ul class="plain-list">
        {listed.map((request, index) => {
          const status = verdicts.of(request)?.status;
          return (
            <li key={request.id}>
              <button type="button" aria-current={index === at || undefined} onClick={() => onOpen(index)}>
                <Brief request={request} />
                {status && (
                  <Badge tone={status === 'approved' || status === 'granted' ? 'success' : 'neutral'}>
                    {status}
                  </Badge>
                )}
                <span class="ellipsis muted small">
                  <Label value={request.lineage.at(-1) ?? ''} />
                </span>
              </button>
            </li>
          );
        })}
      </ul>
      {unlisted > 0 && <p class="muted small">and {countOf(unlisted, 'more request')}, not listed</p>}
    </section>
  );
}
