// What waiting costs in queries, and that it ends even if a notification is lost. Intervals run only when a test says so.
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Cancellations } from '../../src/activities/cancellations.js';
import { whileHolding } from '../../src/budgets/holds.js';
import type { HoldfastClient } from '../../src/client/index.js';
import { cancelTurn } from '../../src/lifecycle/cancel.js';
import { finishTurn } from '../../src/lifecycle/finish.js';
import { awaitTurnEnd } from '../../src/server/turn-ends.js';
import { FALLBACK_MS } from '../../src/store/change-feed.js';
import { emit } from '../../src/store/events.js';
import { fileChannel } from '../../src/store/file-channel.js';
import { openStore } from '../../src/store/open.js';
import { deleteTree } from '../../src/store/session-trees.js';
import type { Store, Tx } from '../../src/store/store.js';
import { deleteToken } from '../../src/store/tokens.js';
import { markChanged, topic } from '../../src/store/topics.js';
import { getTurn } from '../../src/store/turns.js';
import { createDatabase, missingPostgres } from '../support/postgres.js';
import { scratch } from '../support/scratch.js';
import { TEAM_KEY } from '../support/store.js';
import { startLoneApi, type LoneApi } from './lone-api.js';

const LONG_MS = 600_000;
const MANY = 20;
const log = pino({ enabled: false });

function gate() {
  let resolve!: () => void;
  const promise = new Promise<void>((done) => (resolve = done));
  return { promise, resolve };
}

/** The reads of a store from now on. */
function countReads({ db }: Store) {
  const spies = [vi.spyOn(db, 'executeQuery'), vi.spyOn(db.getExecutor(), 'executeQuery')];
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  const count = () => new Set(spies.flatMap((spy) => spy.mock.calls.map(([query]) => query))).size;
  const answered = () => Promise.all(spies.flatMap((spy) => spy.mock.results.map(({ value }) => value)));
  return Object.assign(count, { answered });
}

describe.for(['SQLite', 'PostgreSQL'])('on %s', (kind) => {
  if (kind === 'PostgreSQL' && missingPostgres()) {
    it.skip('needs PostgreSQL');
    return;
  }
  let api: LoneApi;
  /** As another process has it open. */
  let other: Store;

  beforeAll(async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    const url = kind === 'PostgreSQL' ? createDatabase() : undefined;
    api = await startLoneApi({ ...TEAM_KEY, HOLDFAST_DATABASE_URL: url });
    await api.addHost();
    other = await openStore(url ?? api.home.store, { env: TEAM_KEY });
    await heard();
  });
  afterAll(async () => {
    await other.close();
    await api.stop();
    vi.useRealTimers();
  });

  /** Resolves once the API's feed has had all that `other` has sent. */
  async function heard() {
    let times = 0;
    const stop = api.store.changeFeed.listen([topic('part')], () => (times += 1));
    await other.write(async (tx) => markChanged(tx, topic('part')));
    await until(() => times > 0);
    stop();
  }
  /** `expect.poll` would move the fake clock. */
  async function until(isSo: () => boolean, meanwhile = () => {}) {
    for (; !isSo(); await new Promise((resolve) => setTimeout(resolve, 10))) meanwhile();
  }
  const fallBack = () => void vi.advanceTimersByTime(FALLBACK_MS);
  async function submit(client: HoldfastClient = api.client) {
    return client.turns.submit({ prompt: 'Go.', model: 'anthropic/m', cwd: api.cwd }, 0);
  }
  const submitMany = () => Promise.all(Array.from({ length: MANY }, () => submit()));
  const finish = (id: string) => async (tx: Tx) => finishTurn(tx, await getTurn(tx.db, id), 'completed');
  const say = (id: string) => (tx: Tx) =>
    emit(tx, { session: { id, rootId: id } }, { type: 'notice', text: 'Hello.' });
  /** As a writer that is killed right after its commit. */
  async function writeSilently(work: (tx: Tx) => Promise<unknown>) {
    const notify = vi.spyOn(other.changeFeed, 'notify').mockImplementation(() => {});
    await other.write(work).finally(() => notify.mockRestore());
  }
  async function follow(query: string, token: string) {
    const left = new AbortController();
    onTestFinished(() => left.abort());
    const headers = { authorization: `Bearer ${token}` };
    const { body } = await fetch(`${api.url}/v1/events?${query}`, { headers, signal: left.signal });
    const stream = { text: '', isOver: false };
    const read = async () => {
      for await (const piece of body!.pipeThrough(new TextDecoderStream())) stream.text += piece;
    };
    void Promise.allSettled([read()]).then(() => (stream.isOver = true));
    return stream;
  }

  it('makes no query while nothing waits', async () => {
    await new Cancellations({ store: api.store, log }).during({ turn: 'over' }, async () => {});
    await awaitTurnEnd(api.store, 'unknown', LONG_MS);
    const { session } = await submit();
    const reads = countReads(api.store);
    await other.write(say(session));
    await heard();
    await vi.advanceTimersByTimeAsync(3_600_000);
    expect(reads()).toBe(0);
  });

  it('reads once for a turn that ends, whatever else is committed and however many wait', async () => {
    const turns = await submitMany();
    const reads = countReads(api.store);
    const ended = new Set<string>();
    const waits = turns.map(({ turn }) => awaitTurnEnd(api.store, turn, LONG_MS).then(() => ended.add(turn)));
    for (const { session } of turns) await other.write(say(session));
    await heard();
    expect(reads()).toBe(MANY);
    await reads.answered();
    await other.write(finish(turns[0]!.turn));
    await waits[0];
    await heard();
    expect([reads(), ended.size]).toEqual([MANY + 1, 1]);

    // The first round of the fallback has everyone look. After that it finds in the log who needs to.
    fallBack();
    await until(() => reads() === 2 * MANY + 1);
    await reads.answered();
    await writeSilently(finish(turns[1]!.turn));
    fallBack();
    await waits[1];
    expect([reads(), ended.size]).toEqual([2 * MANY + 4, 2]);
    fallBack();
    await heard();
    expect(reads()).toBe(2 * MANY + 5);
    for (const { turn } of turns.slice(2)) await other.write(finish(turn));
    await Promise.all(waits);
  });

  it('looks for cancellations once for all running work, when told and in each round', async () => {
    const turns = await submitMany();
    const cancellations = new Cancellations({ store: api.store, log });
    const reads = countReads(api.store);
    const over = gate();
    onTestFinished(() => over.resolve());
    const signals: AbortSignal[] = [];
    for (const { turn } of turns)
      void cancellations.during({ turn }, (signal) => (signals.push(signal), over.promise));
    const cancel = (id: string) => async (tx: Tx) => cancelTurn(tx, await getTurn(tx.db, id), 'enough');
    for (const { session } of turns) await other.write(say(session));
    await heard();
    expect(reads()).toBe(0);
    await writeSilently(cancel(turns[0]!.turn));
    fallBack();
    await until(() => signals[0]!.aborted);
    await other.write(cancel(turns[1]!.turn));
    await until(() => signals[1]!.aborted);
    expect([reads(), signals.filter(({ aborted }) => aborted).length]).toEqual([2, 2]);

    // This work read its turn just before the cancellation, and began just after the notification.
    await other.write(cancel(turns[2]!.turn));
    await until(() => signals[2]!.aborted);
    const clock = vi.spyOn(performance, 'now').mockReturnValueOnce(0);
    onTestFinished(() => clock.mockRestore());
    await cancellations.during({ turn: turns[2]!.turn }, (signal) => until(() => signal.aborted));
  });

  it('renews the leases of all requests in flight in one write', async () => {
    const over = gate();
    const writes = vi.spyOn(other, 'write');
    onTestFinished(() => writes.mockRestore());
    const held = Array.from({ length: MANY }, (_, at) =>
      whileHolding({ store: other, log }, `${at}`, over.promise),
    );
    vi.advanceTimersByTime(20_000);
    over.resolve();
    await Promise.all(held);
    vi.advanceTimersByTime(60_000);
    expect(writes).toHaveBeenCalledTimes(1);
  });

  it("wakes only the streams of an event's session or owner", async () => {
    const viewer = await api.token({ name: 'viewer', role: 'viewer' });
    const agents = await Promise.all(
      Array.from({ length: MANY }, async (_, at) => {
        const token = await api.token({
          name: `agent-${at}`,
          role: 'operator',
          mayApprove: false,
          folders: [api.cwd],
        });
        const { session } = await submit(api.as(token));
        return { session, streams: [await follow(`session=${session}`, viewer), await follow('', token)] };
      }),
    );
    const hasHeard = (at: number, times: number) => () =>
      agents[at]!.streams.every(({ text }) => text.split('Hello.').length > times);
    // Once every stream has had an event, all are past their first look.
    for (const { session } of agents) await other.write(say(session));
    for (const at of agents.keys()) await until(hasHeard(at, 1));
    const looks = vi.spyOn(api.store.db, 'selectFrom');
    onTestFinished(() => looks.mockRestore());
    for (let times = 2; times < 5; times += 1) {
      await other.write(say(agents[0]!.session));
      await until(hasHeard(0, times));
    }
    // Each event has two streams and the relay to owners read the log. All the streams would make that 120 reads.
    expect(looks.mock.calls.filter(([table]) => table === 'events').length).toBeLessThan(3 * MANY);

    await writeSilently(say(agents[1]!.session));
    await until(hasHeard(1, 2), fallBack);
    await other.write((tx) => deleteToken(tx, 'agent-2'));
    await until(() => agents[2]!.streams[1]!.isOver);
    await writeSilently((tx) => deleteToken(tx, 'agent-3'));
    await until(() => agents[3]!.streams[1]!.isOver, fallBack);
    await writeSilently((tx) => deleteTree(tx, agents[4]!.session));
    await until(() => agents[4]!.streams[0]!.text.includes('event: end'), fallBack);
    await until(() => agents[4]!.streams[0]!.isOver);
    expect(agents.flatMap(({ streams }) => streams).filter(({ isOver }) => isOver)).toHaveLength(3);
  });

  it('carries more topics than fit in one notification', async () => {
    const topics = Array.from({ length: 1000 }, (_, at) => topic('hostRequest', `${at}`));
    const woken = new Set<string>();
    for (const name of topics) onTestFinished(api.store.changeFeed.listen([name], () => woken.add(name)));
    await other.write(async (tx) => markChanged(tx, ...topics.slice(1)));
    await heard();
    expect([woken.size, woken.has(topics[0]!)]).toEqual([999, false]);
  });
});

describe("the feed's file", () => {
  function open(file: string) {
    const channel = fileChannel(file);
    onTestFinished(() => channel.close());
    return channel;
  }
  function receive(channel: ReturnType<typeof open>) {
    const got: string[] = [];
    channel.receive({ onMessage: (_, words) => got.push(...words), onGap: () => got.push('gap') });
    return got;
  }

  it('is cut back when it has grown, which its receivers notice', async () => {
    const file = join(scratch(), 'bell');
    writeFileSync(file, '\n'.repeat(2 * 1024 * 1024));
    const [got, sender] = [receive(open(file)), open(file)];
    sender.send('sender', ['lost']);
    await expect.poll(() => got).toEqual(['gap']);
    sender.send('sender', ['next']);
    await expect.poll(() => got).toEqual(['gap', 'next']);
    expect(statSync(file).size).toBeLessThan(100);
  });

  it('is read without a watch, if none can be had', async () => {
    const file = join(scratch(), 'bell');
    const [receiver, sender] = [open(file), open(file)];
    rmSync(file);
    const got = receive(receiver);
    sender.send('sender', ['one', 'two']);
    await expect.poll(() => got).toEqual(['one', 'two']);
  });
});
