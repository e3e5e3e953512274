// Asks about approvals at the terminal, one at a time. Someone may answer elsewhere first.
import { createInterface } from 'node:readline/promises';
import {
  HoldfastError,
  type ApprovalView,
  type DecisionRequest,
  type HoldfastClient,
} from '../../client/index.js';
import { personName } from '../person.js';
import { whenReachable } from '../when-reachable.js';
import { readAnswers } from './answers.js';
import { describeApproval } from './approval.js';
import { isSettled, offerChoices, offerOptions, readChoice } from './choices.js';
import { colorsFor, tell } from './output.js';

type Question = (prompt: string) => Promise<string>;

export class InlineAsker {
  #queue: Promise<void> = Promise.resolve();
  readonly #open = new Map<string, AbortController>();

  constructor(private readonly client: HoldfastClient) {}

  ask(id: string): void {
    const settled = new AbortController();
    this.#open.set(id, settled);
    this.#queue = this.#queue.then(() =>
      this.#askOne(id, settled)
        .catch((error: Error) => (settled.signal.aborted ? undefined : tell(error.message)))
        .finally(() => this.#open.delete(id)),
    );
  }

  /** Takes back one question, or all. */
  withdraw(id?: string): void {
    for (const [open, settled] of this.#open) if (id === undefined || id === open) settled.abort();
  }

  async #askOne(id: string, settled: AbortController): Promise<void> {
    const { signal } = settled;
    if (signal.aborted) return;
    const approval = await whenReachable(() => this.client.approvals.get(id), signal);
    if (approval.status !== 'pending' || signal.aborted) return;
    process.stderr.write(`\n${describeApproval(approval, colorsFor(process.stderr))}\n`);
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    // The terminal is raw, so Ctrl-C is only a key. As a real signal it does what it would have done with no prompt.
    terminal.on('SIGINT', () => {
      this.withdraw();
      terminal.close();
      process.kill(process.pid, 'SIGINT');
    });
    const leaveWaiting = (): void => {
      if (!signal.aborted) tell(`\nIt still waits. See: holdfast approvals ${id}`);
      settled.abort();
    };
    terminal.once('close', leaveWaiting);
    try {
      for (;;) {
        const decision = await readDecision(approval, (prompt) => terminal.question(prompt, { signal }));
        if (decision && (await this.#send(id, decision, signal))) return;
      }
    } finally {
      terminal.off('close', leaveWaiting).close();
    }
  }

  /** False if the question has to be asked again. */
  async #send(id: string, decision: DecisionRequest, signal: AbortSignal): Promise<boolean> {
    let isKept = false;
    const keep = (): void => {
      isKept = true;
      tell('Your answer is kept, and is applied when the service is back. Leave this command running.');
    };
    try {
      const { notices } = await whenReachable(
        () => this.client.approvals.decide(id, { ...decision, by: personName() }),
        signal,
        keep,
      );
      notices.forEach(tell);
      return true;
    } catch (error) {
      if (signal.aborted || !(error instanceof HoldfastError)) throw error;
      // The first try may have arrived after all. The event log says who decided.
      if (isKept && isSettled(error)) return true;
      tell(error.message);
      return isSettled(error);
    }
  }
}

async function readDecision(
  approval: ApprovalView,
  question: Question,
): Promise<DecisionRequest | undefined> {
  if (approval.questions) return askQuestions(approval, question);
  const decision = readChoice(approval, await question(`${offerChoices(approval)}: `));
  if (decision?.behavior !== 'deny') return decision;
  return {
    ...decision,
    reason: (await question('Why? (the model reads this; optional): ')).trim() || undefined,
  };
}

async function askQuestions(
  approval: ApprovalView,
  question: Question,
): Promise<DecisionRequest | undefined> {
  const given: string[] = [];
  for (const asked of approval.questions ?? []) given.push(await question(`${offerOptions(asked)}: `));
  try {
    return { behavior: 'allow', answers: readAnswers(approval, given) };
  } catch (error) {
    tell((error as Error).message);
    return undefined;
  }
}
