// What a run wants from a person: asked at a terminal, and otherwise announced with the way to answer.
import type { ApprovalView, HoldfastClient } from '../../client/index.js';
import { clip } from '../../text/clip.js';
import type { InlineAsker } from '../terminal/ask.js';
import { subjectOf } from '../terminal/describe.js';
import { inOneLine } from './wording.js';

/** The oldest so many are looked at. Others move up as these are settled. */
const WINDOW = 20;

export class Requests {
  /** The group of each request that has been raised, and is pending. */
  readonly #raised = new Map<string, string>();
  /** Those that have been put to the person at the terminal. */
  readonly #asked = new Set<string>();

  constructor(
    private readonly client: HoldfastClient,
    private readonly session: string,
    private readonly asker: InlineAsker | undefined,
  ) {}

  /** Nothing else may be written meanwhile. */
  get isAsking(): boolean {
    return this.#asked.size > 0;
  }

  /** Takes back those that have been settled, here or elsewhere, and returns those that are pending. */
  async refresh(count: number): Promise<ApprovalView[]> {
    const { session } = this;
    const pending = count > 0 ? (await this.client.approvals.page({ session, limit: WINDOW })).approvals : [];
    for (const raised of this.#raised.keys()) {
      if (pending.some(({ id }) => id === raised)) continue;
      this.#raised.delete(raised);
      this.#asked.delete(raised);
      this.asker?.withdraw(raised);
    }
    return pending;
  }

  raise(pending: ApprovalView[], say: (text: string) => void): void {
    for (const request of pending.filter(({ id }) => !this.#raised.has(id))) {
      // Under a policy the question is for others.
      if (this.asker && !request.policies) {
        this.#asked.add(request.id);
        this.asker.ask(request.id);
      } else if (![...this.#raised.values()].includes(request.group)) say(announce(request));
      this.#raised.set(request.id, request.group);
    }
  }

  close(): void {
    this.asker?.withdraw();
  }
}

function announce({ id, tool, summary, reason, questions, stillNeeded }: ApprovalView): string {
  if (!questions)
    return `Waiting for ${stillNeeded ?? 'approval'}: ${tool} ${inOneLine(subjectOf(tool, summary))}\n  ${inOneLine(reason)}\n  holdfast approve ${id}    holdfast deny ${id}`;
  const asked = clip(inOneLine(questions.map(({ question }) => question).join(' ')), 500);
  return `Waiting for an answer: ${asked}\n  holdfast approvals ${id}    holdfast answer ${id}${' ANSWER'.repeat(questions.length)}`;
}
