import { useEffect, useState } from 'preact/hooks';
import {
  HoldfastError,
  type ApprovalView,
  type DecisionRequest,
  type HoldfastClient,
} from '../../src/client/index.js';
import { formatCount } from '../../src/text/count.js';
import { useAction } from '../data/action.js';
import { useCell } from '../data/cell.js';
import { messageOf } from '../data/client.js';
import { setDraft } from '../data/draft.js';
import { connection } from '../data/events.js';
import { useMe } from '../data/identity.js';
import { toast } from '../ui/toast.js';
import type { Verdicts } from './verdicts.js';
import { describeOutcome, describeVerdict } from './wording.js';

/** What "all" means: those that still wait of the group as it was opened. */
export interface Reach {
  through: string;
  count: number;
  listed: ApprovalView[];
}

export interface Deciding {
  isReady: boolean;
  /** The rest of a group can still be decided once the open request has been. */
  isReadyForAll: boolean;
  isSending: boolean;
  /** Present once the request no longer waits. */
  ending?: { text: string; isOwn: boolean };
  fault?: string;
  decide(decision: DecisionRequest, all?: Reach): void;
}

/** A second click or key press that was meant for the request before comes within this time. */
const SETTLE_MS = 500;
const PATIENCE_MS = 30_000;

const DRAFTS = ['answers', 'reason', 'input'] as const;

export function draftKey(what: (typeof DRAFTS)[number], request: string): string {
  return `${what} ${request}`;
}

/** Gives up on work that hangs, so that the buttons come back. */
async function inTime(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const patience = new AbortController();
  const silence = `Holdfast did not answer within ${PATIENCE_MS / 1000} seconds. The decision may have been stored. To send it again is safe.`;
  const timer = setTimeout(() => patience.abort(new Error(silence)), PATIENCE_MS);
  try {
    await work(patience.signal);
  } finally {
    clearTimeout(timer);
  }
}

export function useDeciding(request: ApprovalView, verdicts: Verdicts, onDecided: () => void): Deciding {
  const { name } = useMe();
  const [hasSettled, setSettled] = useState(false);
  const [fault, setFault] = useState<string>();
  const [own, setOwn] = useState<string>();
  const isLost = useCell(connection) === 'lost';
  const action = useAction((error) => setFault(messageOf(error)));
  useEffect(() => {
    const timer = setTimeout(() => setSettled(true), SETTLE_MS);
    return () => clearTimeout(timer);
  }, []);

  async function send(
    client: HoldfastClient,
    decision: DecisionRequest,
    all: Reach | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const outcome = await (all
      ? client.approvals.decide(request.group, { ...decision, group: true, through: all.through }, { signal })
      : client.approvals.decide(request.id, decision, { signal }));
    for (const what of DRAFTS) setDraft(draftKey(what, request.id), undefined);
    const told = describeOutcome(decision, outcome);
    if (told) toast(told);
    if (outcome.decided.includes(request.id) || outcome.replaced === request.id)
      setOwn(told || 'It was out of date.');
    const missed = (all?.count ?? 1) - outcome.decided.length - outcome.waiting.length;
    if (missed > 0 && decision.input === undefined)
      toast(`${formatCount(missed)} of them no longer waited: someone else decided first.`, 'warning');
    for (const notice of outcome.notices) toast(notice, 'warning');
    verdicts.record(outcome.decided, {
      status: decision.behavior === 'allow' ? 'approved' : 'denied',
      by: name,
    });
    if (outcome.replaced) verdicts.record([outcome.replaced], { status: 'edited', by: name });
    verdicts.record(outcome.released, { status: 'granted', by: name });
    onDecided();
  }

  async function explain(client: HoldfastClient, error: unknown, signal: AbortSignal): Promise<void> {
    if (!(error instanceof HoldfastError) || error.code !== 'conflict') throw error;
    const { status, decision } = await client.approvals.get(request.id, { signal });
    if (status === 'pending') throw error;
    verdicts.record([request.id], { status, ...decision });
    toast(
      `Your decision came too late, and changed nothing. ${describeVerdict({ status, ...decision }, request.kind)}`,
      'warning',
    );
  }

  // The event of one's own decision may come before its answer does.
  const verdict = action.busy ? undefined : verdicts.of(request);
  const isReadyForAll = hasSettled && !isLost && !action.busy;
  const isReady = isReadyForAll && !verdict;
  return {
    isReady,
    isReadyForAll,
    isSending: action.busy,
    ending: verdict && { text: own ?? describeVerdict(verdict, request.kind), isOwn: own !== undefined },
    fault,
    decide(decision, all) {
      if (!(all ? isReadyForAll : isReady)) return;
      setFault(undefined);
      action.run((client) =>
        inTime((signal) =>
          send(client, decision, all, signal).catch((error: unknown) => explain(client, error, signal)),
        ),
      );
    },
  };
}
