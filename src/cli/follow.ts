// Stays with a turn until it ends: shows what happens, and asks about approvals or says how to answer them.
import type { HoldfastClient, HoldfastEvent, TurnView } from '../client/index.js';
import { InlineAsker } from './terminal/ask.js';
import { EventPrinter } from './terminal/events.js';
import { tell } from './terminal/output.js';

const QUIET: HoldfastEvent['type'][] = ['approval.opened', 'approval.settled', 'notice'];

export async function followTurn(
  client: HoldfastClient,
  turn: TurnView,
  json: boolean,
): Promise<{ turn: TurnView; textShown: boolean }> {
  const live = !json && (turn.kind === 'run' || process.stderr.isTTY);
  // At a terminal the model's words are the answer as they come. In a pipe only its last ones are.
  const textShown = live && turn.kind === 'run' && process.stdout.isTTY;
  const printer = new EventPrinter(textShown ? process.stdout : process.stderr, false);
  const asker = process.stdin.isTTY && process.stderr.isTTY ? new InlineAsker(client) : undefined;
  const announced = new Set<string>();
  try {
    for await (const event of client.events({ turn: turn.turn, types: live ? undefined : QUIET })) {
      // An `exec` prints its results whole at the end.
      if (turn.kind === 'run' || event.type !== 'call.finished') printer.print(event);
      if (event.type === 'approval.settled') asker?.withdraw(event.approval);
      if (event.type !== 'approval.opened') continue;
      printer.endLine();
      if (asker) asker.ask(event.approval);
      else if (!announced.has(event.group)) announceApproval(event);
      announced.add(event.group);
    }
  } finally {
    printer.endLine();
    asker?.withdraw();
  }
  return { turn: await client.turns.wait(turn.turn), textShown };
}

function announceApproval({
  approval,
  tool,
  summary,
  reason,
}: HoldfastEvent & { type: 'approval.opened' }): void {
  tell(
    `Waiting for approval: ${tool} ${summary}\n  ${reason}\n  holdfast approve ${approval}    holdfast deny ${approval}`,
  );
}
