// Stays with a turn until it ends: shows what happens, and asks about approvals or says how to answer them.
import type { HoldfastClient, HoldfastEvent, TurnView } from '../client/index.js';
import { ApprovalsWatch } from './terminal/approvals-watch.js';
import { InlineAsker } from './terminal/ask.js';
import { EventPrinter } from './terminal/events.js';
import { tell, wantsJson } from './terminal/output.js';
import { Screen } from './terminal/screen.js';

const QUIET: HoldfastEvent['type'][] = [
  'approval.opened',
  'approval.voted',
  'approval.escalated',
  'approval.settled',
  'client.waiting',
  'outside.awaited',
  'notice',
];
/** A turn with more results than this is joined near its end, and not played again from its start. */
const LONG_TURN = 20;
const TAIL_EVENTS = 30;

export async function followTurn(
  client: HoldfastClient,
  turn: TurnView,
): Promise<{ turn: TurnView; textShown: boolean }> {
  const live = !wantsJson() && (turn.kind === 'run' || process.stderr.isTTY);
  // At a terminal the model's words are the answer as they come. In a pipe only its last ones are.
  const isAnswer = live && turn.kind === 'run' && process.stdout.isTTY;
  const screen = new Screen(isAnswer ? process.stdout : process.stderr);
  const printer = new EventPrinter(screen, { session: turn.session });
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  const approvals = new ApprovalsWatch(screen, canAsk ? new InlineAsker(client) : undefined);
  const tail = turn.kind === 'run' && turn.results.length > LONG_TURN ? TAIL_EVENTS : undefined;
  if (live && tail) tell(`Joining a long turn. For its start: holdfast logs ${turn.session}`);

  let knowsApprovals = tail === undefined;
  // A tail may begin in the middle of a response, which is then left out.
  let hasWholeText = tail === undefined;
  try {
    for await (const event of client.events({ turn: turn.turn, tail, types: live ? undefined : QUIET })) {
      // Pending approvals are fetched once the stream is open, so that none can be settled unseen.
      if (!knowsApprovals)
        for (const pending of (await client.turns.get(turn.turn)).approvals) approvals.open(pending);
      knowsApprovals = true;
      hasWholeText ||= event.session === turn.session && event.type.startsWith('call.');
      approvals.see(event);
      const shown = turn.kind === 'exec' ? withoutResults(event) : event;
      if (shown && (hasWholeText || shown.type !== 'text.delta')) printer.print(shown);
    }
  } finally {
    approvals.close();
    printer.end();
  }
  return { turn: await client.turns.wait(turn.turn), textShown: isAnswer && hasWholeText };
}

/** An `exec` prints its results whole at the end, so only what would not be seen twice is shown meanwhile. */
function withoutResults(event: HoldfastEvent): HoldfastEvent | undefined {
  if (event.type === 'call.finished') return { ...event, excerpt: '' };
  return event.type === 'call.progress' && process.stdout.isTTY ? undefined : event;
}
