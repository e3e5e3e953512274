import type { Mode, Settings } from '../config/settings.js';
import { getSession, type Session } from '../store/sessions.js';
import type { Db } from '../store/store.js';

type Standing = Pick<Session, 'parentId' | 'mode'>;

/** For each mode of a parent, the modes that a sub-agent may narrow it to. */
const NARROWER: Record<Mode, readonly Mode[]> = {
  plan: [],
  // Every other mode would put a question to a person that this one denies.
  dontAsk: [],
  default: ['plan', 'dontAsk'],
  bubble: ['plan', 'dontAsk'],
  acceptEdits: ['plan', 'dontAsk', 'default'],
  auto: ['plan', 'dontAsk', 'default', 'acceptEdits'],
  bypassPermissions: ['plan', 'dontAsk', 'default', 'acceptEdits', 'auto'],
};

/**
 * The mode in which a session's calls are judged now. A sub-agent's own mode counts only where it is narrower than
 * its parent's, so nothing that is stored there, by a definition or by a tool, can raise it.
 */
export async function currentMode(
  db: Db,
  session: Standing,
  settings: Settings,
  parent?: Standing | null,
): Promise<Mode> {
  if (session.parentId === null) return session.mode ?? settings.defaultMode ?? 'default';
  const parents = await currentMode(db, parent ?? (await getSession(db, session.parentId)), settings);
  return NARROWER[parents].find((mode) => mode === session.mode) ?? parents;
}
