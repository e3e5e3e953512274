import { useState } from 'preact/hooks';
import type { ApprovalView } from '../../src/client/index.js';
import { useEvents } from '../data/events.js';
import type { Verdict } from './wording.js';

export interface Verdicts {
  /** Undefined while the request waits. */
  of(request: ApprovalView): Verdict | undefined;
  record(ids: string[], verdict: Verdict): void;
}

/** What has become of requests since they were loaded. */
export function useVerdicts(): Verdicts {
  const [known] = useState(() => new Map<string, Verdict>());
  const [, redraw] = useState({});
  useEvents((batch) => {
    const settled = batch.filter((event) => event.type === 'approval.settled');
    for (const event of settled) known.set(event.approval, event);
    if (settled.length > 0) redraw({});
  });
  return {
    of: ({ id, status, decision }) =>
      known.get(id) ?? (status === 'pending' ? undefined : { status, ...decision }),
    record(ids, verdict) {
      for (const id of ids) known.set(id, verdict);
      redraw({});
    },
  };
}
