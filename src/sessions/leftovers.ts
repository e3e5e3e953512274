// What a turn leaves outside its own rows. Spools, saved outputs and journal entries are all named `TURN.…`.
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isAlive } from '../processes/identity.js';
import { readState } from '../processes/state.js';

export function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return [];
    throw error;
  });
}

/** A call has one; the hooks of an event have one each, a level down. */
export async function spoolsIn(folder: string): Promise<string[]> {
  const names = await namesIn(folder);
  const spools = names.includes('state') ? [folder] : [];
  for (const name of names)
    if ((await namesIn(join(folder, name))).includes('state')) spools.push(join(folder, name));
  return spools;
}

/** The spools here whose supervisor still lives. */
export async function liveSpools(folder: string): Promise<string[]> {
  return (await spoolsIn(folder)).filter((spool) => {
    const { supervisor } = readState(spool);
    return supervisor !== undefined && isAlive(supervisor);
  });
}

export async function isOlder(path: string, cutoff: number): Promise<boolean> {
  const stats = await lstat(path).catch(() => undefined);
  return stats !== undefined && stats.mtimeMs < cutoff;
}
