import { cancelTurn } from '../../lifecycle/cancel.js';
import { dismissLeftovers } from '../../processes/command.js';
import { spoolOf } from '../../runtime/paths.js';
import type { Service } from '../../runtime/service.js';
import { openTurnsBelow } from '../../store/agents.js';
import { callKeysBelow } from '../../store/calls.js';
import { FALLBACK_MS } from '../../store/change-feed.js';
import { tasksLeftBy } from '../../store/tasks.js';
import { topic } from '../../store/topics.js';
import type { Turn } from '../../store/turns.js';
import { watchStore } from '../../store/watch.js';
import { stopTask } from '../../tasks/stop.js';
import type { ItemScope } from './scope.js';

/** Longer than a cancelled tool may take to stop. It is bounded, since the agents may need this activity's slot. */
const TIMEOUT_MS = 30_000;

/** Stops the background agents and commands that a turn left, since its worktree is about to be another item's. */
export async function stopLeftovers(
  service: Service,
  { worktree, state }: ItemScope,
  turn: Turn,
): Promise<void> {
  await stopAgents(service, turn);
  const tasks = await tasksLeftBy(service.store.db, turn);
  await Promise.all(tasks.map((task) => stopTask(service, task, 'person')));
  // `setup` may have started a server for the items to use.
  if (!worktree || state.phase === 'setup') return;
  const calls = await callKeysBelow(service.store.db, turn.id);
  await Promise.all(calls.map(({ key }) => dismissLeftovers(spoolOf(service, key))));
}

/** Waits for their end, because a call that is under way may still write. */
async function stopAgents({ store }: Service, turn: Turn): Promise<void> {
  const haveEnded = async (): Promise<true | undefined> =>
    (await openTurnsBelow(store.db, turn.id)).length === 0 || undefined;
  if (await haveEnded()) return;
  const topics = await store.write(async (tx) => {
    const agents = await openTurnsBelow(tx.db, turn.id);
    for (const agent of agents)
      await cancelTurn(tx, agent, 'the item that started it has given up its worktree');
    return agents.map(({ id }) => topic('turn.finished', id));
  });
  // An agent that ends may wake another, whose turn is not among the topics.
  await watchStore(store, haveEnded, { topics, timeoutMs: TIMEOUT_MS, lookAgainMs: FALLBACK_MS });
}
