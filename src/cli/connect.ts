import { HoldfastClient } from '../client/index.js';
import { locateHome } from '../config/home.js';
import { InputError } from '../config/input-error.js';
import { readyRecord } from '../engine/records.js';
import { ensureService } from './service/ensure.js';
import { tell } from './terminal/output.js';

export function isRemote(): boolean {
  return Boolean(process.env.HOLDFAST_URL);
}

/** The service at HOLDFAST_URL, or else the home's own, which is started if need be. */
export async function connect(): Promise<HoldfastClient> {
  const { HOLDFAST_URL: url, HOLDFAST_TOKEN: token } = process.env;
  if (url) {
    if (!/^https?:\/\//.test(url) || !URL.canParse(url))
      throw new InputError(`HOLDFAST_URL is not an http(s) URL: ${url}`);
    if (!token?.trim()) throw new InputError('HOLDFAST_URL is set, so HOLDFAST_TOKEN must be too.');
    return new HoldfastClient({
      url,
      token: token.trim(),
      onAway: () => tell(`Waiting for ${url} to answer.`),
    });
  }
  const home = locateHome();
  return new HoldfastClient({
    ...(await ensureService(home, process.env)),
    relocate: () => readyRecord(home, 'api')?.url,
    // Someone may have stopped it on purpose, so it is not started again from here.
    onAway: () => tell('The service has stopped. Nothing is lost: this goes on after "holdfast up".'),
  });
}
