// The Idempotency-Key header. An answer is kept by the transaction that does the work.
import type { Context } from 'hono';
import { InputError } from '../errors/input-error.js';
import { fromJson, toJson } from '../store/json.js';
import type { Db, Store } from '../store/store.js';
import { deleteKeyedRequestsBefore, findKeyedRequest, insertKeyedRequest } from '../store/tokens.js';
import { digest } from '../text/ids.js';
import { Refusal } from './refusal.js';

const KEPT_MS = 7 * 24 * 3_600_000;

export interface Once {
  /** The header's value, made the caller's own. Absent if none was sent. */
  key?: string;
  /** What `write` returned to an earlier request. Ask before any check that the world may since have changed. */
  earlier<T>(): Promise<T | undefined>;
  /** As the store's own, but a repeat does nothing and gets the first result. Use it once in a request. */
  write: Store['write'];
}

export function onceFor(store: Store, http: Context, body: string): Once {
  const given = http.req.header('idempotency-key');
  if (given === undefined)
    return { earlier: async () => undefined, write: (work, scope) => store.write(work, scope) };
  if (given === '' || given.length > 255)
    throw new InputError('An Idempotency-Key has from 1 to 255 characters.');
  const { name, agent } = http.get('caller');
  const key = digest(`${agent?.owner ?? name} ${given}`);
  const fingerprint = digest(`${http.req.path} ${digest(body)}`);

  async function find<T>(db: Db): Promise<{ value: T } | undefined> {
    const row = await findKeyedRequest(db, key);
    if (!row || row.fingerprint === fingerprint) return row && (fromJson(row.answer) as { value: T });
    throw new Refusal('key_reused', 'This Idempotency-Key was used for a different request. Use a new key.');
  }

  return {
    key,
    earlier: async <T>() => (await find<T>(store.db))?.value,
    write: (work, scope) =>
      store.write(async (tx) => {
        const earlier = await find<Awaited<ReturnType<typeof work>>>(tx.db);
        if (earlier) return earlier.value;
        const value = await work(tx);
        const createdAt = Date.now();
        await deleteKeyedRequestsBefore(tx, createdAt - KEPT_MS);
        await insertKeyedRequest(tx, { key, fingerprint, createdAt, answer: toJson<unknown>({ value }) });
        return value;
      }, scope),
  };
}
