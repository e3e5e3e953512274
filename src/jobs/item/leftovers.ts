import type { Service } from '../../pipeline/runtime.js';
import { cancelTurn } from '../../sessions/cancel.js';
import { openTurnsBelow } from '../../store/agents.js';
import type { Turn } from '../../store/turns.js';
import { stopTask } from '../../tasks/stop.js';

/** Stops the background agents and commands that a turn left, since its worktree is about to be another item's. */
export async function stopLeftovers(service: Service, turn: Turn): Promise<void> {
  const { db } = service.store;
  if ((await openTurnsBelow(db, turn.id)).length > 0) {
    await service.store.write((tx) => cancelTurn(tx, turn, 'the item that started it has moved on'));
  }
  const below = db.selectFrom('descendants').select('sessionId').where('turnId', '=', turn.id);
  const tasks = await db
    .selectFrom('tasks')
    .selectAll()
    .where('status', '=', 'running')
    .where((where) => where('sessionId', '=', turn.sessionId).or('sessionId', 'in', below))
    .execute();
  await Promise.all(tasks.map((task) => stopTask(service, task, 'person')));
}
