// Asks about approvals at the terminal, one at a time. Someone may answer elsewhere first.
import { createInterface } from 'node:readline/promises';
import {
  HoldfastError,
  type ApprovalView,
  type DecisionRequest,
  type HoldfastClient,
} from '../../client/index.js';
import { personName } from '../person.js';
import { describeApproval } from './approval.js';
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
      this.#askOne(id, settled.signal).catch((error: Error) =>
        settled.signal.aborted ? undefined : tell(error.message),
      ),
    );
  }

  /** Takes back one question, or all. */
  withdraw(id?: string): void {
    for (const [open, settled] of this.#open) if (id === undefined || id === open) settled.abort();
  }

  async #askOne(id: string, signal: AbortSignal): Promise<void> {
    const approval = await this.client.approvals.get(id);
    if (approval.status !== 'pending' || signal.aborted) return;
    process.stderr.write(`\n${describeApproval(approval, colorsFor(process.stderr))}\n`);
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    terminal.on('SIGINT', () => process.emit('SIGINT'));
    try {
      for (;;) {
        const decision = await readDecision(approval, (prompt) => terminal.question(prompt, { signal }));
        if (decision && (await this.#send(id, decision))) return;
      }
    } finally {
      terminal.close();
    }
  }

  /** False if the service wants a better answer. */
  async #send(id: string, decision: DecisionRequest): Promise<boolean> {
    try {
      await this.client.approvals.decide(id, { ...decision, by: personName() });
      return true;
    } catch (error) {
      if (!(error instanceof HoldfastError) || error.code !== 'invalid_request') throw error;
      tell(error.message);
      return false;
    }
  }
}

async function readDecision(
  approval: ApprovalView,
  question: Question,
): Promise<DecisionRequest | undefined> {
  const canGrant = approval.suggestions.length > 0;
  const answer = (await question(`Allow? [y]es${canGrant ? ', [a]lways' : ''}, [n]o: `)).trim().toLowerCase();
  if (answer === 'y' || answer === 'yes') return { behavior: 'allow' };
  if (canGrant && (answer === 'a' || answer === 'always')) return { behavior: 'allow', always: true };
  if (answer !== 'n' && answer !== 'no') return undefined;
  return {
    behavior: 'deny',
    reason: (await question('Why? (the model reads this; optional): ')).trim() || undefined,
  };
}
