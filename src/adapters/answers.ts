// Makes the answer to a framework's pause into a decision, by the caller's token.
import {
  HoldfastError,
  type ApprovalView,
  type CallSummary,
  type DecisionRequest,
  type HoldfastClient,
  type Toolkit,
} from '../client/index.js';
import type { Call } from './call.js';
import type { EarlierCalls } from './earlier-calls.js';
import { throughOutage } from './outage.js';

export class Answers {
  constructor(
    private readonly client: HoldfastClient,
    private readonly toolkit: Toolkit,
    private readonly earlier: EarlierCalls,
    private readonly tell: (notice: string) => void,
  ) {}

  /** Returns the service's refusal, if this token may not decide, has voted already, or was too late. */
  async decide(request: ApprovalView, decision: DecisionRequest): Promise<string | undefined> {
    try {
      const { notices } = await throughOutage(this.tell, () =>
        this.client.approvals.decide(request.id, decision),
      );
      notices.forEach((text) => this.tell(text));
      return undefined;
    } catch (error) {
      if (!(error instanceof HoldfastError && [400, 403, 409].includes(error.status ?? 0))) throw error;
      this.tell(`Your answer to ${request.id} did not count. ${error.message}`);
      return error.message;
    }
  }

  /** A no always holds: a token that may not deny can still cancel its own turn. */
  async deny(request: ApprovalView, decision: DecisionRequest): Promise<void> {
    const refusal = await this.decide(request, decision);
    if (refusal === undefined) return;
    const { status } = await this.client.approvals.get(request.id);
    if (status === 'pending') await (await this.toolkit.resume(request.turn)).cancel();
  }

  /**
   * A framework does not call a tool that was rejected, but its request is still in the inbox. Only the latest call
   * can have one. `rejectionOf` says whether the framework has rejected a call.
   * @throws {HoldfastError} `conflict`, if it was approved elsewhere, since the model would be told that it never ran.
   */
  passOnRejection(
    rejectionOf: (stored: CallSummary, all: CallSummary[]) => Promise<{ reason?: string } | undefined>,
  ): Promise<void> {
    return throughOutage(this.tell, async () => {
      const all = await this.earlier.list();
      const rejection = all[0] && (await rejectionOf(all[0], all));
      if (!all[0] || !rejection) return;
      const { id, key, tool, turn, status } = all[0];
      if (status !== 'finished') {
        const pending = await this.toolkit.resume(turn);
        const [request] = pending.approvals;
        if (request?.call === id) await this.deny(request, { behavior: 'deny', reason: rejection.reason });
        // It is a sub-agent or a batch, which would go on after the denial of one of its calls.
        else if (request) await pending.cancel();
        const after = await pending.wait();
        if (after.status === 'running') await after.cancel();
      }
      const { startedAt, errorKind, waits } = await this.client.sessions.call(this.toolkit.session, key);
      if (startedAt === undefined || errorKind === 'cancelled' || waits.length === 0) return;
      throw new HoldfastError(
        'conflict',
        `${tool} call ${id} was rejected here, but had been approved elsewhere, and has run. Approve it to get its result.`,
      );
    });
  }

  /** A framework's pause shows the call, and not what a sub-agent asks, or an approver's edit of it. */
  async wasShown(request: ApprovalView, call: Call): Promise<boolean> {
    const stored = (await this.earlier.list()).find(({ turn }) => turn === request.turn);
    if (!stored || this.earlier.idOf(stored) !== call.id) return false;
    return stored.startedAt === undefined && stored.waits[0]?.approval === request.id;
  }
}
