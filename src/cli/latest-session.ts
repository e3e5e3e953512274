import type { HoldfastClient } from '../client/index.js';
import { InputError } from '../errors/input-error.js';

/** The session that `--continue` goes on with. */
export async function latestSessionHere(client: HoldfastClient, cwd: string): Promise<string> {
  const latest = await client.sessions.latest(cwd);
  if (latest) return latest.id;
  throw new InputError(
    `You have no session to continue in ${cwd}. Leave out --continue to start one, or find one with: holdfast sessions`,
  );
}
