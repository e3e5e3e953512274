import type { RewindPoint, RewindPointsView } from '../../contract/rewinds.js';
import { countCheckpoints, undoableRewind } from '../../store/checkpoints.js';
import { InputError } from '../../errors/input-error.js';
import { found } from '../../store/errors.js';
import { fromJson } from '../../store/json.js';
import { findSession, type Session } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { turnsOf } from '../../store/turn-lookups.js';
import { capped } from '../../text/clip.js';

const PROMPT_CHARS = 200;

export async function listRewindPoints(db: Db, id: string): Promise<RewindPointsView> {
  found(await findSession(db, id), 'session', id);
  const counts = new Map((await countCheckpoints(db, id)).map((row) => [row.position, row]));
  const stateOf = (position: number): RewindPoint['checkpoint'] => {
    const count = counts.get(position);
    if (!count) return 'none';
    return count.kept === 0 ? 'expired' : count.failed > 0 ? 'failed' : 'taken';
  };
  const points = (await turnsOf(db, id)).flatMap((turn): RewindPoint[] => {
    const { prompt } = fromJson(turn.request);
    if (prompt === undefined) return [];
    const createdAt = new Date(turn.createdAt).toISOString();
    const { position: number } = turn;
    return [
      { turn: turn.id, number, prompt: capped(prompt, PROMPT_CHARS), createdAt, checkpoint: stateOf(number) },
    ];
  });
  return { points, undoable: (await undoableRewind(db, id))?.id };
}

/** Checkpoints belong to the top of a tree of agents. */
export async function findRootSession(db: Db, id: string): Promise<Session> {
  const session = found(await findSession(db, id), 'session', id);
  if (session.parentId === null) return session;
  throw new InputError(
    `${id} is a sub-agent. Its changes are among those of its session, ${session.rootId}.`,
  );
}
