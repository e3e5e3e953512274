// What only a store on another machine meets: connections that break, and servers and clients that stop.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { sql } from 'kysely';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { inspectPostgres } from '../../src/cli/doctor/postgres.js';
import { choosePort } from '../../src/engine/ports.js';
import { createSession } from '../../src/lifecycle/submit.js';
import { emit, lastEventId } from '../../src/store/events.js';
import { databaseUrl } from '../../src/store/location.js';
import { openStore } from '../../src/store/open.js';
import { post } from '../../src/store/outbox.js';
import { Connection, LIMITS, type Limits } from '../../src/store/postgres/connection.js';
import { openPostgres } from '../../src/store/postgres/open.js';
import { keySource } from '../../src/store/secret-key.js';
import type { Store, Tx } from '../../src/store/store.js';
import { lastSyncedEventId } from '../../src/store/synced-events.js';
import { PGBOUNCER, startPgBouncer } from '../support/pgbouncer.js';
import { createDatabase, missingPostgres, psql, startPostgres } from '../support/postgres.js';
import { missing } from '../support/programs.js';

async function open(url: string, limits: Partial<Limits> = {}) {
  const store = await openPostgres(url, keySource(url, process.env), limits);
  onTestFinished(() => store.close());
  return store;
}

const add = (tx: Tx, id: string) => post(tx, id, { action: 'wake', id });
const added = async ({ db }: Store) =>
  (await db.selectFrom('outbox').select('host').orderBy('id').execute()).map(({ host }) => host);

type Fault = (data: Buffer, client: Socket, server: Socket) => void;

/** A network that can fail once, at the next message that holds some text. */
async function faultyNetwork(target: string) {
  const url = new URL(target);
  const port = Number(url.port);
  let next: { at: string; fault: Fault } | undefined;
  const proxy = createServer((client) => {
    const server = connect(port, '127.0.0.1');
    server.pipe(client);
    for (const socket of [client, server]) socket.on('error', () => socket.destroy());
    client.on('close', () => server.end());
    client.on('data', (data) => {
      if (!next || !data.includes(next.at)) return void server.write(data);
      const { fault } = next;
      next = undefined;
      fault(data, client, server);
    });
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  url.port = String((proxy.address() as AddressInfo).port);
  return { url: url.href, failAt: (at: string, fault: Fault) => (next = { at, fault }) };
}

const loseRequest: Fault = (_, client) => client.destroy();
const loseAnswer: Fault = (data, client, server) => {
  server.unpipe(client).resume().write(data);
  client.destroy();
};

describe.skipIf(missingPostgres())('the PostgreSQL store', () => {
  it.each([
    ['a statement', 'insert into "outbox"', loseRequest, 2],
    ['a commit', 'commit\0', loseRequest, 2],
    ["a commit's answer", 'commit\0', loseAnswer, 1],
  ])('writes once when %s is lost', async (_, at, fault, expectedRuns) => {
    const network = await faultyNetwork(createDatabase());
    const store = await open(network.url);
    let [runs, mails] = [0, 0];
    store.onOutboxMessage = () => (mails += 1);
    network.failAt(at, fault);
    const result = await store.write((tx) =>
      add(tx, 'once').then(
        () => (runs += 1),
        () => (runs += 1),
      ),
    );
    expect([await added(store), result, mails]).toEqual([['once'], expectedRuns, 1]);
  });

  it('makes a scoped write once, though its commit arrives after it has been made again', async () => {
    const url = createDatabase();
    const network = await faultyNetwork(url);
    const store = await open(network.url);
    let arrive: (() => Promise<unknown>) | undefined;
    network.failAt('commit\0', (data, client, server) => {
      client.removeAllListeners('close');
      server.unpipe(client).resume();
      client.destroy();
      arrive = () => once(server.end(data), 'close');
    });
    await store.write((tx) => add(tx, 'once'), { session: 's' });
    await arrive?.();
    expect([await added(store), arrive]).toEqual([['once'], expect.any(Function)]);
  });

  it('loses and repeats nothing, and rings again, when the server crashes under two writers', async () => {
    const server = await startPostgres();
    onTestFinished(() => server.dispose());
    const stores = [await open(server.url), await open(server.url)] as const;
    onTestFinished(stores[1].changeFeed.listen(['event'], () => {}));
    const done: string[] = [];
    const stop = new AbortController();
    const writing = stores.map(async (store, writer) => {
      for (let number = 0; !stop.signal.aborted; number += 1) {
        await store.write((tx) => add(tx, `${writer}.${number}`), number % 2 ? {} : undefined);
        done.push(`${writer}.${number}`);
      }
    });
    await expect.poll(() => done.length).toBeGreaterThan(20);
    await server.stop('crash');
    const reading = added(stores[0]);
    await server.start();
    stop.abort();
    await Promise.all([...writing, reading]);
    expect((await added(stores[0])).sort()).toEqual(done.sort());
    const listeners = "select count(*) from pg_stat_activity where query like 'listen %'";
    await expect.poll(() => psql(server.url, listeners)).toBe('1');
  });

  it('keeps through a crash every event that may have been passed on, and every write that has returned', async () => {
    // Nothing is written out unless a commit asks for it.
    const server = await startPostgres({ wal_writer_delay: '10s' });
    onTestFinished(() => server.dispose());
    const store = await open(server.url);
    await store.write((tx) => createSession(tx, { id: 's', host: 'h', workspace: '/' }));
    const say = (maySyncLater: boolean) =>
      store.write(
        (tx) =>
          emit(
            Object.assign(tx, { maySyncLater }),
            { session: { id: 's', rootId: 's' } },
            { type: 'notice', text: '' },
          ),
        { session: 's' },
      );
    const afterCrash = async () => {
      await server.stop('crash');
      await server.start();
      return lastEventId(store.db);
    };
    await say(true);
    const passedOn = await lastSyncedEventId(store);
    expect([passedOn, await afterCrash()]).toEqual([1, 1]);
    await say(false);
    expect(await afterCrash()).toBeGreaterThan(1);
  });

  it('rings in another process without its polling', async () => {
    const url = createDatabase();
    const [writer, reader] = [await open(url), await open(url)];
    let rings = 0;
    vi.useFakeTimers({ toFake: ['setInterval'] });
    onTestFinished(reader.changeFeed.listen(['event'], () => (rings += 1)));
    vi.useRealTimers();
    await expect.poll(() => rings).toBe(1);
    await writer.write(async (tx) => {
      await createSession(tx, { id: 's', host: 'h', workspace: '/' });
      await emit(tx, { session: { id: 's', rootId: 's' } }, { type: 'turn.finished', status: 'completed' });
    });
    await expect.poll(() => rings).toBe(2);
  });

  it('takes the lock from a writer that has gone silent, which starts over when it wakes', async () => {
    const url = createDatabase();
    const [frozen, other] = [await open(url, { stallMs: 300 }), await open(url)];
    let passing: Promise<void> | undefined;
    await frozen.write(async (tx) => {
      await add(tx, 'frozen');
      await (passing ??= other.write((its) => add(its, 'other')));
    });
    expect(await added(other)).toEqual(['other', 'frozen']);
  });

  it('takes the lock from a writer that went silent halfway through a statement', async () => {
    const url = createDatabase();
    const network = await faultyNetwork(url);
    const [frozen, other] = [await open(network.url), await open(url, { stallMs: 300 })];
    let passing: Promise<void> | undefined;
    network.failAt('insert into "outbox"', (data, _, server) => {
      server.write(data.subarray(0, 1 + data.readInt32BE(1)));
      passing = other.write((tx) => add(tx, 'other'));
    });
    await frozen.write((tx) => add(tx, 'frozen'));
    await passing;
    expect(await added(other)).toEqual(['other', 'frozen']);
  });

  it('fails a write that went on after a failed statement, rather than dropping it quietly', async () => {
    const store = await open(createDatabase());
    const writing = store.write(async (tx) => {
      await add(tx, 'lost');
      await Promise.allSettled([sql`select 1 / 0`.execute(tx.db)]);
    });
    await expect(writing).rejects.toThrow('transaction is aborted');
    await store.write((tx) => add(tx, 'next'));
    expect(await added(store)).toEqual(['next']);
  });

  it('says what keeps it from opening, and never the password', async () => {
    const url = createDatabase();
    const changed = (parts: Partial<URL>) => Object.assign(new URL(url), parts).href;
    const latin = createDatabase(undefined, "encoding 'LATIN1' template template0");
    const closed = changed({ port: String(await choosePort()) });
    const cases = [
      [openStore(changed({ password: 'mistyped' })), /password authentication failed/],
      [openStore(changed({ pathname: '/absent' })), /database "absent" does not exist/],
      [openStore(changed({ search: 'sslmode=verify-full' })), /does not support SSL/],
      [openStore(latin), /its encoding is LATIN1/],
      [open(closed, { timeoutMs: 50 }), /ECONNREFUSED/],
    ] as const;
    const messages = await Promise.all(cases.map(([opening]) => opening.then(() => 'opened', String)));
    expect(messages).toEqual(cases.map(([, message]) => expect.stringMatching(message)));
    expect(messages.join()).not.toMatch(new RegExp(`mistyped|${new URL(url).password}`));
    expect(messages[1]).toMatch(
      /at postgres:\/\/holdfast@127\.0\.0\.1:\d+\/absent \(HOLDFAST_DATABASE_URL\)/,
    );
  });
});

describe.skipIf(missingPostgres() || missing(PGBOUNCER))('behind PgBouncer', () => {
  it('the store works in session mode, and is refused in the others', async () => {
    const url = createDatabase();
    const pooled = await startPgBouncer(url, 'session');
    // The second round gets server connections on which the first has prepared statements.
    for (const id of ['first', 'second']) {
      const store = await open(pooled);
      await store.write((tx) => add(tx, id), { session: id });
      expect((await added(store)).at(-1)).toBe(id);
      await store.close();
    }
    for (const mode of ['transaction', 'statement'] as const)
      await expect(open(await startPgBouncer(url, mode))).rejects.toThrow(
        "set PgBouncer's pool_mode to session",
      );
  });

  it('the doctor refuses transaction mode too', async () => {
    const url = createDatabase();
    const inspect = async (mode: 'session' | 'transaction') =>
      JSON.stringify((await inspectPostgres(await startPgBouncer(url, mode), '/', process.env)).verdicts);
    expect(await inspect('session')).toContain('is empty');
    expect(await inspect('transaction')).toContain("set PgBouncer's pool_mode to session");
  });

  it('a full pool is named as the cause', async () => {
    const pooled = await startPgBouncer(createDatabase(), 'session', 1);
    const first = await Connection.open(pooled, LIMITS);
    onTestFinished(() => first.close());
    await expect(Connection.open(pooled, LIMITS)).rejects.toThrow('Raise its pool_size');
  });
});

it.each([
  'mysql://u:secret@db/x',
  'db:5432/secret',
  'postgres://u:sec/ret@db/x',
  'postgres://u:12/secret@db/x',
  'postgres://u:12#secret@db/x',
  'postgres://u:12?secret@db/x',
])('refuses the URL %s without showing it', (HOLDFAST_DATABASE_URL) => {
  expect(() => databaseUrl({ HOLDFAST_DATABASE_URL })).toThrow(
    /^HOLDFAST_DATABASE_URL must look like(?!.*secret)/,
  );
});
