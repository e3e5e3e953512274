import type { ApprovalView, HoldfastEvent } from '../../client/index.js';
import type { InlineAsker } from './ask.js';
import { subjectOf } from './describe.js';
import { tell } from './output.js';
import type { Screen } from './screen.js';

const MOST_ANNOUNCED = 20;

type Wanted = Pick<ApprovalView, 'id' | 'group' | 'tool' | 'reason' | 'stillNeeded'> & { summary?: string };

/** Asks about approvals, and keeps the screen still until all are settled. With nobody to ask, says how to answer. */
export class ApprovalsWatch {
  /** The group of each that is pending. */
  readonly #pending = new Map<string, string>();
  /** Those that have been put to the person at the terminal. */
  readonly #asked = new Set<string>();
  /** How many are pending in each group. */
  readonly #groups = new Map<string, number>();

  constructor(
    private readonly screen: Screen,
    private readonly asker: Pick<InlineAsker, 'ask' | 'withdraw'> | undefined,
  ) {}

  see(event: HoldfastEvent): void {
    if (event.type === 'approval.opened') this.open({ ...event, id: event.approval });
    if (event.type === 'approval.settled') this.#settle(event.approval);
  }

  open(wanted: Wanted): void {
    const { id, group } = wanted;
    if (this.#pending.has(id)) return;
    const alike = this.#groups.get(group) ?? 0;
    this.#pending.set(id, group);
    this.#groups.set(group, alike + 1);
    // Under a policy the question is for others: whoever follows a turn has as a rule submitted it.
    if (this.asker && wanted.stillNeeded === undefined) {
      this.#asked.add(id);
      this.screen.hold();
      this.asker.ask(id);
    } else if (alike === 0) this.#announce(wanted);
  }

  close(): void {
    this.asker?.withdraw();
    this.screen.release();
  }

  #settle(id: string): void {
    const group = this.#pending.get(id);
    if (group === undefined) return;
    this.#pending.delete(id);
    const left = (this.#groups.get(group) ?? 1) - 1;
    if (left === 0) this.#groups.delete(group);
    else this.#groups.set(group, left);
    this.asker?.withdraw(id);
    this.#asked.delete(id);
    if (this.#asked.size === 0) this.screen.release();
  }

  #announce({ id, tool, summary = '', reason, stillNeeded }: Wanted): void {
    if (this.#groups.size > MOST_ANNOUNCED + 1) return;
    this.screen.endLine();
    this.screen.owner = undefined;
    if (this.#groups.size > MOST_ANNOUNCED)
      return tell('More are waiting. List them with: holdfast approvals');
    tell(
      `Waiting for ${stillNeeded ?? 'approval'}: ${tool} ${subjectOf(tool, summary)}\n  ${reason}\n  holdfast approve ${id}    holdfast deny ${id}`,
    );
  }
}
