// The approvals, plans and questions that a session waits for. They are put to the person one at a time.
import { HoldfastError } from '../../client/error.js';
import type { ApprovalView, DecisionRequest, HoldfastClient, HoldfastEvent } from '../../client/index.js';
import { InputError } from '../../errors/input-error.js';
import { messageOf } from '../../errors/message-of.js';
import { personName } from '../person.js';
import { readAnswer } from '../terminal/answers.js';
import { describeApproval } from '../terminal/approval.js';
import { isSettled, offerChoices, offerOptions, readChoice } from '../terminal/choices.js';
import { visible } from '../terminal/output.js';
import { wrapText } from '../terminal/width.js';
import { whenReachable } from '../when-reachable.js';
import { renderMarkdown } from './markdown.js';
import { hang, type Page } from './page.js';

/** One thing to answer. Each is a new object, so that a line begun for one cannot be taken for another. */
export interface Prompt {
  readonly approval: ApprovalView;
  /** To the request's earlier questions. */
  readonly answers: readonly string[];
}

export class Requests {
  /** What the person is being asked now. */
  prompt: Prompt | undefined;
  /** An answer is waiting for the service to come back. */
  hasUnsentAnswer = false;
  /** All that are pending, oldest first. Under a policy a request is for others: this person submitted the work. */
  readonly #pending = new Map<string, { approval: ApprovalView; isForOthers: boolean }>();
  /** The request that is being asked or answered. */
  #current: string | undefined;
  #sending: Promise<void> = Promise.resolve();

  constructor(
    private readonly page: Page,
    private readonly client: Pick<HoldfastClient, 'approvals'>,
    private readonly signal: AbortSignal,
  ) {}

  get count(): number {
    return this.#pending.size;
  }

  /** Resolves when the last answer has been accepted or refused. */
  drained(): Promise<void> {
    return this.#sending;
  }

  async see(event: HoldfastEvent): Promise<void> {
    if (event.type === 'approval.opened' && !this.#pending.has(event.approval))
      this.open(await whenReachable(() => this.client.approvals.get(event.approval), this.signal));
    if (event.type === 'approval.voted')
      this.page.say(`${event.by} approved. It still needs ${event.stillNeeded}.`);
    if (event.type === 'approval.escalated')
      this.page.say(`Escalated to ${event.to}. It needs ${event.stillNeeded}.`);
    if (event.type === 'approval.settled') this.#settle(event);
  }

  open(approval: ApprovalView): void {
    if (approval.status !== 'pending' || this.#pending.has(approval.id)) return;
    const isForOthers = approval.stillNeeded !== undefined;
    this.#pending.set(approval.id, { approval, isForOthers });
    if (isForOthers) {
      this.#describe(approval);
      this.page.say(
        `An approver decides this, in the console or with: holdfast approve ${approval.id}`,
        'yellow',
      );
    }
    this.#askNext();
  }

  /**
   * False if the line is no answer to the prompt.
   * @throws {InputError} if it is a bad answer to a question.
   */
  answer(prompt: Prompt, line: string): boolean {
    const { approval } = prompt;
    const { questions } = approval;
    const asked = questions?.[prompt.answers.length];
    if (!questions || !asked) {
      const decision = readDecision(approval, line);
      if (decision) this.#sending = this.#send(approval, decision);
      return decision !== undefined;
    }
    const answer = readAnswer(asked, line.trim());
    const answers = [...prompt.answers, answer];
    this.page.say(`${asked.header}: ${answer}`);
    if (answers.length < questions.length) this.#ask({ approval, answers });
    else {
      const byQuestion = Object.fromEntries(
        questions.map(({ question }, at) => [question, answers[at] ?? '']),
      );
      this.#sending = this.#send(approval, { behavior: 'allow', answers: byQuestion });
    }
    return true;
  }

  /** Turns down the request that is being asked, whatever its kind. */
  deny(reason: string): void {
    if (!this.prompt) throw new InputError('Nothing waits for your answer.');
    this.#sending = this.#send(this.prompt.approval, { behavior: 'deny', reason: reason || undefined });
  }

  #askNext(): void {
    if (this.#current !== undefined) return;
    const approval = [...this.#pending.values()].find(({ isForOthers }) => !isForOthers)?.approval;
    if (!approval) return;
    this.#current = approval.id;
    this.#describe(approval);
    this.#ask({ approval, answers: [] });
  }

  #describe(approval: ApprovalView): void {
    const { page } = this;
    const { kind, text = '', lineage } = approval;
    const asker = lineage.length > 1 ? ` from ${lineage.slice(1).join(' › ')}` : '';
    if (kind === 'permission' || (kind === 'question' && !approval.questions))
      return page.printApart(describeApproval(approval, page.colors).split('\n'));
    page.say(`A ${kind}${asker}`, 'yellow');
    // An MCP server's form has a message of its own, besides its fields.
    if (kind === 'plan' || approval.tool !== 'AskUserQuestion') page.printApart(renderMarkdown(text, page));
  }

  #ask(prompt: Prompt): void {
    const { page } = this;
    this.prompt = prompt;
    page.changed();
    const asked = prompt.approval.questions?.[prompt.answers.length];
    if (!asked) return;
    page.printApart(wrapText(visible(asked.question), page.columns).map(page.colors.bold));
    for (const [at, { label, description }] of asked.options.entries()) {
      const mark = `  ${at + 1}. `;
      const lines = wrapText(
        visible(description ? `${label}: ${description}` : label),
        page.columns - mark.length,
      );
      page.print(hang(mark, ' '.repeat(mark.length), lines));
    }
  }

  async #send(approval: ApprovalView, decision: DecisionRequest): Promise<void> {
    const { page } = this;
    this.prompt = undefined;
    this.hasUnsentAnswer = true;
    const decide = (): ReturnType<HoldfastClient['approvals']['decide']> =>
      this.client.approvals.decide(approval.id, { ...decision, by: personName() });
    try {
      const { notices } = await whenReachable(decide, this.signal, () =>
        page.say('Your answer is kept, and is applied when the service is back.', 'yellow'),
      );
      for (const notice of notices) page.say(notice, 'yellow');
    } catch (error) {
      // The event that settled it says who was first.
      if (this.signal.aborted || (error instanceof HoldfastError && isSettled(error))) return;
      page.say(messageOf(error), 'red');
      if (this.#current === approval.id) this.#ask({ approval, answers: [] });
    } finally {
      this.hasUnsentAnswer = false;
      page.changed();
    }
  }

  #settle({ approval: id, status, by, reason }: HoldfastEvent & { type: 'approval.settled' }): void {
    const { approval } = this.#pending.get(id) ?? {};
    if (!approval) return;
    this.#pending.delete(id);
    const outcome = status === 'approved' && approval.questions ? 'answered' : status;
    this.page.say(`${approval.tool} ${outcome} by ${by}${reason ? `: ${reason}` : ''}`);
    if (this.#current !== id) return;
    this.#current = this.prompt = undefined;
    this.#askNext();
  }
}

/** What the person can type for a prompt. */
export function offerFor({ approval, answers }: Prompt): string {
  const asked = approval.questions?.[answers.length];
  return asked ? offerOptions(asked) : `${offerChoices(approval)} (and why)`;
}

/** A "no" may go on with its reason. A "yes" with more words is none: they may be conditions, which nobody would read. */
function readDecision(approval: ApprovalView, line: string): DecisionRequest | undefined {
  const reason = /^no?[\s,:.]+(\S.*)$/is.exec(line.trim())?.[1];
  return reason === undefined ? readChoice(approval, line) : { behavior: 'deny', reason };
}
