// An agent's token uses only what it made.
import { ForbiddenError } from '../../errors/input-error.js';
import { found } from '../../store/errors.js';
import { isOwnedBy, type Ownable } from '../../store/owners.js';
import { findSession } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import type { Caller } from './caller.js';

/** Some of Holdfast's own ids can be foretold, and a session that had taken one would be given another's work. */
const OWN_ID = /^[a-z]+_[0-9a-f]{16}/;

/** To an agent's token, what is another's does not exist. */
export async function requireOwn(db: Db, { agent }: Caller, kind: Ownable, id: string): Promise<void> {
  if (agent && !(await isOwnedBy(db, agent.owner, kind, id))) found(undefined, kind, id);
}

/** Who the caller is to the calls of client tools. A later agent's token of the same name is someone else. */
export function claimantOf({ agent, name }: Caller): string {
  return agent?.owner ?? name;
}

/** For a name that is made on first use: it must be free, or the token's own. */
export async function requireOwnOrFree(db: Db, caller: Caller, session: string | undefined): Promise<void> {
  const { agent, name } = caller;
  if (!agent || session === undefined || (await isOwnedBy(db, agent.owner, 'session', session))) return;
  if (OWN_ID.test(session) || (await findSession(db, session))) {
    throw new ForbiddenError(
      `"${name}" was made with --no-approve, and the session ${session} is not its own. Choose another session name.`,
    );
  }
}

/** A turn's key, as it is stored. Keys are otherwise shared by all tokens, and a guess would give another's turn. */
export function ownKey({ agent }: Caller, key: string): string {
  return agent ? `${agent.owner} ${key}` : key;
}
