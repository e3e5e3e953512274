import { join } from 'node:path';
import { refuseHalfRestored } from '../backup/swap.js';
import { attachSources } from '../catalog/sources.js';
import { pinHome } from '../config/home-location.js';
import { createHome, type Environment } from '../config/home.js';
import { readOrCreate } from '../config/read-or-create.js';
import { readTuning } from '../config/tuning.js';
import { openWorktreeFolder } from '../config/worktree-folders.js';
import { lockHome } from '../engine/lock-home.js';
import { createLog } from '../engine/log.js';
import { requireSameStore } from '../engine/same-store.js';
import { requireOnlyCopy } from '../hosts/only-copy.js';
import { builtinTools } from '../registry/builtin.js';
import { followHome } from '../relocation/home.js';
import type { Service } from '../runtime/service.js';
import { storeLocation } from '../store/location.js';
import { openStore } from '../store/open.js';
import { newId } from '../text/ids.js';

/** Opens the home folder, its store and a log under the given name. */
export async function openService(
  name: string,
  env: Environment,
): Promise<Service & { close(): Promise<void> }> {
  const home = createHome(env);
  refuseHalfRestored(home);
  const release = lockHome(home);
  requireSameStore(home, env);
  openWorktreeFolder(home.root, env);
  const { storeStallMs: stallMs, databaseConnections: connections } = readTuning(env);
  const service: Service = {
    home,
    env,
    // Not the machine's name, which changes with its network, and which two homes would share.
    host: readOrCreate(join(home.root, 'host'), () => newId('holdfast')),
    log: createLog(home, name),
    store: await openStore(storeLocation(home, env), { env, stallMs, connections }),
    tools: builtinTools(() => service),
  };
  const close = (): Promise<void> => service.store.close().finally(release);
  // A process whose home has moved still has the store open, and would record each running command as lost.
  service.store.beforeWrite = pinHome(home);
  if (name === 'worker') {
    try {
      await requireOnlyCopy(service);
      await followHome(service);
    } catch (error) {
      await close();
      throw error;
    }
    attachSources(service);
  }
  return { ...service, close };
}
