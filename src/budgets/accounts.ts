// Who pays for a request. Usage, reservations and limits all go by this list, so a new kind of budget is one
// more account in it.
import type { TurnScope } from '../runtime/scope.js';
import { getJob } from '../store/jobs.js';
import { fromJson } from '../store/json.js';
import { getSession } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import type { TurnLimits } from '../store/tables/turns.js';
import { findCaller, findCurrentTurn } from '../store/turn-lookups.js';
import { getTurn, type Turn } from '../store/turns.js';
import type { Account } from './account.js';
import { jobAccount } from './job-account.js';
import { underScripts } from './script-account.js';

const WORDS: Record<keyof TurnLimits, string> = {
  maxSteps: 'step limit (--max-steps',
  maxTokens: 'token limit (--max-tokens',
  maxCost: 'cost limit (--max-cost',
};

/** A turn, with the parent of its session. */
interface Placed {
  turn: Turn;
  parentId: string | null;
}

/** The turn's own account, then those of the turns above it, and of its job. */
export async function accountsOf(
  db: Db,
  { turn, session }: Pick<TurnScope, 'turn' | 'session'>,
): Promise<Account[]> {
  const accounts = [accountOf(turn, 'The turn')];
  for (let below: Placed = { turn, parentId: session.parentId }; below.parentId !== null;) {
    const above = await turnAbove(db, below.turn, below.parentId);
    if (!above) break;
    accounts.push(accountOf(above.turn, 'The turn that started this agent'));
    below = above;
  }
  const { job: jobId } = fromJson(turn.request);
  if (jobId === undefined) return underScripts(accounts);
  const job = await getJob(db, jobId);
  const caller = job.callerTurn === null ? undefined : await getTurn(db, job.callerTurn);
  const callers = caller
    ? await accountsOf(db, { turn: caller, session: await getSession(db, caller.sessionId) })
    : [];
  const whole = job.parentId === null ? [] : [jobAccount(await getJob(db, job.parentId))];
  return underScripts([...accounts, jobAccount(job), ...whole, ...callers]);
}

function accountOf(turn: Turn, subject: string): Account {
  const { limits = {}, script, ownBudget } = fromJson(turn.request);
  return {
    id: turn.id,
    sessionId: turn.sessionId,
    limits,
    run: script === turn.sessionId ? { id: script, ownBudget } : undefined,
    whenSpent: async (_tx, limit) => ({
      next: 'stop',
      reason: `${subject} has no room for another request within its ${WORDS[limit]} ${limits[limit]}). A new prompt in the same session goes on from here.`,
    }),
  };
}

async function turnAbove(db: Db, turn: Turn, parentId: string): Promise<Placed | undefined> {
  const caller = turn.parentCall === null ? undefined : await findCaller(db, turn.parentCall, parentId);
  if (caller) return caller;
  // An agent that a message or a hook has set to work is still its parent's to pay for.
  return findCurrentTurn(db, parentId);
}
