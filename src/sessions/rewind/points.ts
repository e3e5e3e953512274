import type { RewindPoint, RewindPointsView } from '../../contract/rewinds.js';
import { countCheckpoints, undoableRewind } from '../../store/checkpoints.js';
import { InputError } from '../../errors/input-error.js';
import { found } from '../../store/errors.js';
import { textOf } from '../../models/messages.js';
import { paced } from '../../store/paced.js';
import { fromJson } from '../../store/json.js';
import { findSession, type Session } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { firstSaidIn } from '../../store/transcript.js';
import { turnsOf } from '../../store/turn-lookups.js';
import type { Turn } from '../../store/turns.js';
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
  const points: RewindPoint[] = [];
  for await (const turn of paced(await turnsOf(db, id))) {
    if (fromJson(turn.request).prompt === undefined) continue;
    const prompt = capped(await promptOf(db, turn), PROMPT_CHARS);
    const createdAt = new Date(turn.createdAt).toISOString();
    const { position: number } = turn;
    points.push({ turn: turn.id, number, prompt, createdAt, checkpoint: stateOf(number) });
  }
  return { points, undoable: (await undoableRewind(db, id))?.id };
}

/** A turn that a message started has no prompt of its own. One that a task or an agent started has neither. */
export async function promptOf(db: Db, turn: Turn): Promise<string> {
  const { prompt } = fromJson(turn.request);
  if (prompt) return prompt;
  const said = await firstSaidIn(db, turn);
  return said ? textOf(fromJson(said.message).content) : '';
}

/** Checkpoints belong to the top of a tree of agents. */
export async function findRootSession(db: Db, id: string): Promise<Session> {
  const session = found(await findSession(db, id), 'session', id);
  if (session.parentId === null) return session;
  throw new InputError(
    `${id} is a sub-agent. Its changes are among those of its session, ${session.rootId}.`,
  );
}
