import { connect as connectToRunning, HoldfastClient } from '../client/node.js';
import { remoteEndpoint } from '../client/remote.js';
import { shellEnvironment } from '../config/environment.js';
import { locateHome } from '../config/home.js';
import { readyRecord } from '../processes/records.js';
import { ensureService } from './service/ensure.js';
import { tell } from './terminal/output.js';
import { watchStorage } from './terminal/storage.js';

const STATUS_TIMEOUT_MS = 1500;

export function isRemote(): boolean {
  return Boolean(process.env.HOLDFAST_URL);
}

/** The service at HOLDFAST_URL, or else the home's own, which is started if need be. */
export async function connect(): Promise<HoldfastClient> {
  const remote = remoteEndpoint(process.env);
  if (remote) {
    // A separate client, since each answer resets a client's `onAway`, and the notice would then repeat.
    const { hosts } = new HoldfastClient(remote);
    watchStorage(async () => (await hosts.status(AbortSignal.timeout(STATUS_TIMEOUT_MS))).fault);
    return new HoldfastClient({ ...remote, onAway: () => tell(`Waiting for ${remote.url} to answer.`) });
  }
  const home = locateHome();
  const endpoint = await ensureService(home, process.env);
  watchStorage(async () => (await import('../engine/storage-fault.js')).storageFault(home));
  return new HoldfastClient({
    ...endpoint,
    relocate: () => readyRecord(home, 'api')?.url,
    // Someone may have stopped it on purpose, so it is not started again from here.
    onAway: () =>
      tell(
        readyRecord(home, 'supervisor')
          ? 'The service is restarting. Nothing is lost.'
          : 'The service has stopped. Nothing is lost: this goes on after "holdfast up".',
      ),
  });
}

/** For a command that lets work go on, which may be waiting for a key that this shell has. */
export async function connectWithKeys(): Promise<HoldfastClient> {
  const client = await connect();
  await offerKeys(client);
  return client;
}

export async function offerKeys(client: HoldfastClient): Promise<void> {
  if (!isRemote()) await client.modelKeys.offer({ env: shellEnvironment(process.env), cwd: process.cwd() });
}

/** For what needs no worker. Beside `holdfast api`, as in its container, this starts none. */
export async function connectToApi(): Promise<HoldfastClient> {
  return !isRemote() && readyRecord(locateHome(), 'api') ? connectToRunning() : connect();
}
