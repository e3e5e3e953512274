import type { Environment } from '../config/home.js';
import { InputError } from '../config/input-error.js';
import type { Endpoint } from './transport.js';

export function remoteEndpoint({
  HOLDFAST_URL: url,
  HOLDFAST_TOKEN: given,
}: Environment): Endpoint | undefined {
  if (!url) return undefined;
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new InputError(`HOLDFAST_URL is not an http(s) URL: ${url}`);
  const token = given?.trim();
  if (!token) throw new InputError('HOLDFAST_URL is set, so HOLDFAST_TOKEN must be too.');
  if (/[^\x21-\x7e]/.test(token)) throw new InputError('HOLDFAST_TOKEN has a character that no token has.');
  return { url, token };
}
