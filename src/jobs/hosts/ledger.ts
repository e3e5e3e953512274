// The store's part in landing through a remote.
import { findItem, updateItem, type Item } from '../../store/items.js';
import { membersOf, updateMember, type MemberKey } from '../../store/job-hosts.js';
import { fromJson, toJson } from '../../store/json.js';
import type { Store } from '../../store/store.js';
import { markChanged, topic } from '../../store/topics.js';
import { watchStore } from '../../store/watch.js';
import type { Ledger } from '../git/index.js';

/** A host that has been first in line for this long is passed over, in case it is dead or frozen. */
const TIMEOUT_MS = 5000;
const LOOK_AGAIN_MS = 500;

export function ledgerOf(store: Store, item: Item, host: string): Ledger {
  return {
    offers: async () => fromJson((await findItem(store.db, item.id))?.offers ?? null) ?? [],
    offer: (commit) =>
      store.write(
        async (tx) => {
          const now = await findItem(tx.db, item.id);
          if (now?.version !== item.version) return false;
          const offers = new Set(fromJson(now.offers)).add(commit);
          await updateItem(tx, item.id, { offers: toJson([...offers]) });
          return true;
        },
        { item: item.id },
      ),
    exclusively: (work) => inLine(store, { jobId: item.jobId, host }, work),
  };
}

/** First come, first served. Left to race, the host that is nearest to the remote would win every time. */
async function inLine<T>(store: Store, self: MemberKey, work: () => Promise<T>): Promise<T> {
  const line = topic('ticket', self.jobId);
  const leaveLine = (member: MemberKey): Promise<unknown> =>
    store.write(
      (tx) => {
        tx.maySyncLater = true;
        markChanged(tx, line);
        return updateMember(tx, member, { ticket: null });
      },
      { tickets: self.jobId },
    );
  const own = await store.write(
    async (tx) => {
      tx.maySyncLater = true;
      const tickets = (await membersOf(tx.db, self.jobId)).map(({ ticket }) => ticket ?? 0);
      const ticket = Math.max(0, ...tickets) + 1;
      await updateMember(tx, self, { ticket });
      return ticket;
    },
    { tickets: self.jobId },
  );
  let awaited: { ticket: number | null; since: number } | undefined;
  const isFirst = async (): Promise<true | undefined> => {
    const [first] = (await membersOf(store.db, self.jobId))
      .filter(({ ticket }) => ticket !== null && ticket < own)
      .sort((a, b) => Number(a.ticket) - Number(b.ticket));
    if (!first) return true;
    if (first.ticket !== awaited?.ticket) awaited = { ticket: first.ticket, since: performance.now() };
    else if (performance.now() - awaited.since > TIMEOUT_MS) await leaveLine(first);
    return undefined;
  };
  try {
    await watchStore(store, isFirst, { topics: [line], lookAgainMs: LOOK_AGAIN_MS });
    return await work();
  } finally {
    await leaveLine(self);
  }
}
