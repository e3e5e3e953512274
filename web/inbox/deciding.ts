import { useEffect, useState } from 'preact/hooks';
import {
  HoldfastError,
  type ApprovalView,
  type DecisionRequest,
  type HoldfastClient,
} from '../../src/client/index.js';
import { useAction } from '../data/action.js';
import { useCell } from '../data/cell.js';
import { messageOf } from '../data/client.js';
import { connection } from '../data/events.js';
import { useMe } from '../data/identity.js';
import { formatCount } from '../ui/format.js';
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
  /** Present once the request no longer waits. */
  ending?: { text: string; isOwn: boolean };
  fault?: string;
  decide(decision: DecisionRequest, all?: Reach): void;
}

/** A second click or key press that was meant for the request before comes within this time. */
const SETTLE_MS = 500;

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

  async function send(client: HoldfastClient, decision: DecisionRequest, all?: Reach): Promise<void> {
    const outcome = await (all
      ? client.approvals.decide(request.group, { ...decision, group: true, through: all.through })
      : client.approvals.decide(request.id, decision));
    const told = describeOutcome(decision, outcome);
    if (told) toast(told);
    if (outcome.decided.includes(request.id) || outcome.replaced === request.id) setOwn(told);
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

  async function explain(client: HoldfastClient, error: unknown): Promise<void> {
    if (!(error instanceof HoldfastError) || error.code !== 'conflict') throw error;
    const { status, decision } = await client.approvals.get(request.id);
    if (status === 'pending') throw error;
    verdicts.record([request.id], { status, ...decision });
    toast(
      `Your decision came too late, and changed nothing. ${describeVerdict({ status, ...decision })}`,
      'warning',
    );
  }

  // The event of one's own decision may come before its answer does.
  const verdict = action.busy ? undefined : verdicts.of(request);
  const isReady = hasSettled && !isLost && !action.busy && !verdict;
  return {
    isReady,
    ending: verdict && { text: own ?? describeVerdict(verdict), isOwn: own !== undefined },
    fault,
    decide(decision, all) {
      if (!isReady) return;
      setFault(undefined);
      action.run((client) => send(client, decision, all).catch((error: unknown) => explain(client, error)));
    },
  };
}
