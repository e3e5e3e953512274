// A stream or a long wait must not outlive its token. One query checks the tokens of all of them.
import type { ServerResponse } from 'node:http';
import { LONGEST_TIMER_MS } from '../../config/longest-timer.js';
import { SharedWatch } from '../../store/shared-watch.js';
import type { Store } from '../../store/store.js';
import { inForceAmong } from '../../store/tokens.js';
import { topic } from '../../store/topics.js';
import type { Caller } from './caller.js';
import { NOTE_USE_EVERY_MS, type FixedTokens } from './identify.js';

interface Open {
  /** The rows that the caller's rights rest on. */
  hashes: string[];
  response: ServerResponse;
  identifyAgain(): Promise<Caller | undefined>;
}

export type CutWhenLapsed = (
  response: ServerResponse,
  caller: Caller,
  identifyAgain: () => Promise<Caller | undefined>,
) => void;

const OWN_ANSWER_MS = 1000;

/** A request that changes something may be the one that ended the token, as a sign-out is. It is let answer. */
function cut(response: ServerResponse): void {
  if (response.req.method === 'GET') response.destroy();
  else setTimeout(() => response.writableEnded || response.destroy(), OWN_ANSWER_MS).unref();
}

/** If the store cannot say, the response is cut too, and the client has to come again. */
export function watchLapses(store: Store, fixed: FixedTokens): CutWhenLapsed {
  const watch = new SharedWatch<Open>(store, topic('token'), async (all) => {
    const now = Date.now();
    const hashes = [...new Set(all.flatMap((open) => open.hashes))];
    // A token whose use is due to be noted gets the whole check too, which notes it.
    const good = await inForceAmong(store.db, hashes, now, now - NOTE_USE_EVERY_MS).catch(() => undefined);
    const callers = new Map<string, Promise<Caller | undefined>>();
    const check = async (open: Open): Promise<void> => {
      const key = open.hashes.join();
      if (!callers.has(key))
        callers.set(
          key,
          open.identifyAgain().catch(() => undefined),
        );
      if (!(await callers.get(key))) cut(open.response);
    };
    await Promise.all(all.filter((open) => !open.hashes.every((hash) => good?.has(hash))).map(check));
  });
  return (response, { hash, signIn, expiresAt }, identifyAgain) => {
    if (response.destroyed) return;
    const hashes = [...(fixed.has(hash) ? [] : [hash]), ...(signIn ? [signIn.hash] : [])];
    if (hashes.length === 0) return;
    const stopWatching = watch.add({ hashes, response, identifyAgain });
    const leftMs = Math.min(expiresAt ?? Infinity, signIn?.expiresAt ?? Infinity) - Date.now();
    const expiry = leftMs < LONGEST_TIMER_MS ? setTimeout(() => response.destroy(), leftMs) : undefined;
    response.once('close', () => {
      stopWatching();
      clearTimeout(expiry);
    });
  };
}
