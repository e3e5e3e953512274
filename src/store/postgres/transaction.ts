// One try at a write. A statement whose answer is not needed waits for the next one whose answer is, or for the commit.
import { SelectQueryNode } from 'kysely';
import pLimit from 'p-limit';
import { toColumnName } from '../names.js';
import type { Statement } from '../precompiled.js';
import type { LockKind, Locks } from '../scopes.js';
import type { Answer, Command } from './batch.js';
import { certainCount, changeOf, isAddedAtCommit, reachFor, SUMS, type Change } from './changes.js';
import type { Connection } from './connection.js';
import * as locks from './locks.js';

/** Each later statement sees what a lock's last holder wrote, which a stricter level would hide. */
export const BEGIN: Command = locks.frequent('begin isolation level read committed, read write');

const MOST_UNSENT = 200;
/** The server has room for 64 locks a connection by default, shared among all of them. */
const MOST_LOCKS = 48;
const NAMES_A_SUM = new RegExp(`"(${SUMS.map(toColumnName).join('|')})"`);

/** The write must run again, with this reach. */
export class Widen extends Error {
  constructor(readonly reach: 'tree' | 'store') {
    super(`The write has to be alone in its ${reach}`);
  }
}

interface Unsent {
  command: Command;
  onAnswer?(answer: Answer): void;
}

export class Transaction implements Locks {
  /** The root of the first tree that it has locked, once the server has answered. */
  root: string | undefined;
  /** What ended it early. It stands even if the work catches it. */
  failure: Error | undefined;
  /** The keys of the locks that it holds for itself. */
  readonly held: Set<string> = new Set();
  readonly #kinds = new Set<LockKind>();
  readonly #unsent: Unsent[] = [{ command: BEGIN }];
  readonly #atCommit: Command[] = [];
  readonly #inOrder = pLimit(1);
  #taken = 0;
  #hasSums = false;
  #isOver = false;

  constructor(
    private readonly connection: Connection,
    private readonly reach: locks.Reach,
    scope: readonly locks.Lock[],
  ) {
    this.#unsent.push({ command: reach === 'store' ? locks.LOCK_STORE : locks.SHARE_STORE });
    if (reach === 'store') return;
    const first = scope.find(locks.isInTree);
    if (first) this.#lockTree(first, reach === 'tree' ? 'exclusive' : 'shared');
    for (const lock of scope) this.#lock(lock, 'exclusive', lock !== first);
  }

  get tree(): string | undefined {
    return this.reach === 'tree' ? this.root : undefined;
  }

  has(kind: LockKind, id: string): boolean {
    return this.held.has(locks.keyOf({ kind, id }));
  }

  take(kind: LockKind, id: string, how: 'exclusive' | 'shared' | 'unseen'): void {
    if (this.has(kind, id)) return;
    if (how !== 'unseen' && (this.#taken += 1) > MOST_LOCKS) this.widen('store');
    this.#lock({ kind, id }, how, true);
  }

  widen(to: 'tree' | 'store'): never {
    throw (this.failure ??= new Widen(to));
  }

  /** Sends what is unsent. At the start, that is to wait for the locks. */
  flush(): Promise<void> {
    return this.#inOrder(() => this.#send());
  }

  async run(statement: Statement): Promise<Answer> {
    if (this.#isOver) throw new Error('The transaction has ended');
    this.#requireSound();
    const { sql, parameters, query, answer } = statement;
    const change = changeOf(query);
    if (!change && !SelectQueryNode.is(query) && !/^\s*select\b/i.test(sql)) return this.#runOther(statement);
    const isScoped = this.reach !== 'store';
    const command = { sql, parameters, isFrequent: isScoped || statement.isFrequent };
    const count = answer ? 0 : certainCount(query);
    if (isScoped && change && count !== undefined && (answer === 'at commit' || isAddedAtCommit(change))) {
      this.#atCommit.push(command);
      this.#hasSums ||= SUMS.includes(change.table);
      return { rows: [], count };
    }
    // It would not see what this write has added.
    if (this.#hasSums && NAMES_A_SUM.test(sql)) this.widen('store');
    const wider = change && this.#lackedFor(change);
    if (wider && change.isInsert) this.widen(wider);
    if (count !== undefined && !wider) {
      if (this.#unsent.push({ command }) >= MOST_UNSENT) await this.flush();
      return { rows: [], count };
    }
    let answered: Answer | undefined;
    this.#unsent.push({ command, onAnswer: (given) => (answered = given) });
    await this.flush();
    // One that has found nothing to change has only read.
    if (wider && answered?.count) this.widen(wider);
    return answered as Answer;
  }

  /** Refuses further statements, and waits for those on their way. */
  async end(): Promise<void> {
    this.#isOver = true;
    if (this.#inOrder.activeCount + this.#inOrder.pendingCount > 0) await this.#inOrder(() => {});
  }

  /** All that is left to send before the commit. `last` are to run under the lock that puts commits in order. */
  rest(): { first: Command[]; last: Command[] } {
    this.#requireSound();
    return { first: this.#unsent.splice(0).map(({ command }) => command), last: this.#atCommit };
  }

  #lock(lock: locks.Lock, how: 'exclusive' | 'shared' | 'unseen', withTree: boolean): void {
    if (how !== 'shared') this.held.add(locks.keyOf(lock));
    this.#kinds.add(lock.kind);
    if (how === 'unseen') return;
    if (withTree && locks.isInTree(lock)) this.#lockTree(lock, 'shared');
    this.#unsent.push({ command: locks.lockOne(lock, how) });
  }

  #lockTree(lock: locks.Lock, how: 'exclusive' | 'shared'): void {
    const onAnswer = ({ rows }: Answer): unknown => (this.root ??= rows[0]?.root as string);
    this.#unsent.push({ command: locks.lockTree(lock, how), onAnswer });
  }

  #lackedFor(change: Change): 'tree' | 'store' | undefined {
    if (this.reach === 'store') return undefined;
    const needed = reachFor(change, this.#kinds);
    return needed === 'scope' || needed === this.reach ? undefined : needed;
  }

  /** Such as a change of the schema. Its text may hold several statements. */
  #runOther({ sql, parameters, query }: Statement): Promise<Answer> {
    if (this.reach !== 'store') this.widen('store');
    return this.#inOrder(async () => {
      await this.#send();
      this.connection.plans.clear();
      const mayBeSlow = /^(Create|Alter)/.test(query.kind);
      return this.connection.query(sql, parameters, { mayBeSlow }).catch(this.#fail);
    });
  }

  async #send(): Promise<void> {
    this.#requireSound();
    const batch = this.#unsent.splice(0);
    if (batch.length === 0) return;
    const answers = await this.connection.send(batch.map(({ command }) => command)).catch(this.#fail);
    batch.forEach(({ onAnswer }, index) => onAnswer?.(answers[index] as Answer));
  }

  readonly #fail = (error: Error): never => {
    this.failure ??= error;
    throw error;
  };

  #requireSound(): void {
    const cause = this.failure;
    if (cause) throw new Error(`The transaction is aborted: ${cause.message}`, { cause });
  }
}
