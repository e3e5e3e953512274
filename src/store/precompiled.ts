// Building and compiling a query costs more than SQLite takes to run it. These do so once, for the queries of every step.
import type { Compilable, CompiledQuery, QueryResult } from 'kysely';
import { LRUCache } from 'lru-cache';
import { isShared } from './clock.js';
import type { Db, Tx } from './store.js';

/** A value, or a flat list or record of values. */
type Argument = string | number | object | null | undefined;

/**
 * Is called once for each shape of its arguments, with stand-ins for their strings and numbers. So it may only place
 * them in the query: it must not compare them or compute with them, nor use anything else that changes, such as the time.
 * Null and undefined are passed as they are.
 */
type Build<Args extends Argument[], Row> = (db: Db, ...args: Args) => Compilable<Row>;

export interface Statement<Row = unknown> extends CompiledQuery<Row> {
  /** No row after the first will be read. */
  firstOnly?: boolean;
  /** It is precompiled, and so worth preparing on a server too. */
  isFrequent?: boolean;
  /** Nobody looks at its answer, so it may be sent along with the next statement, or only with the commit. */
  answer?: 'unused' | 'at commit';
}

/** Stands for the value at `index` among a query's arguments. */
class Placeholder {
  constructor(
    readonly index: number,
    readonly kind: string,
  ) {}

  [Symbol.toPrimitive](): never {
    throw new Error('A precompiled query cannot compute with its arguments');
  }

  toJSON(): never {
    return this[Symbol.toPrimitive]();
  }
}

export function firstRow<Args extends Argument[], Row>(
  build: Build<Args, Row>,
): (db: Db, ...args: Args) => Promise<Row | undefined> {
  const run = precompile(build, true);
  return (db, ...args) => run(db, args).then(({ rows }) => rows[0]);
}

/** Makes a lookup throw where it would find nothing. */
export function requiredRow<Rest extends unknown[], Row>(
  find: (db: Db, id: string, ...rest: Rest) => Promise<Row | undefined>,
): (db: Db, id: string, ...rest: Rest) => Promise<Row> {
  return async (db, id, ...rest) => {
    const row = await find(db, id, ...rest);
    if (row === undefined) throw new Error(`The store has no result for ${id}`);
    return row;
  };
}

export function allRows<Args extends Argument[], Row>(
  build: Build<Args, Row>,
): (db: Db, ...args: Args) => Promise<Row[]> {
  const run = precompile(build, false);
  return (db, ...args) => run(db, args).then(({ rows }) => rows);
}

/** For an insert, update or delete. The answer is whether it changed any row. */
export function changeRows<Args extends Argument[]>(
  build: Build<Args, unknown>,
): (tx: Tx, ...args: Args) => Promise<boolean> {
  const run = precompile(build, false);
  return ({ db }, ...args) => run(db, args).then(({ numAffectedRows }) => Boolean(numAffectedRows));
}

/**
 * As `changeRows`, but with no answer, and so with no round trip of its own. `at commit` is for a row that many
 * writes change: a scoped write then holds no lock on it meanwhile, and does not see its own change.
 */
export function sendChange<Args extends Argument[]>(
  build: Build<Args, unknown>,
  answer: Statement['answer'] = 'unused',
): (tx: Tx, ...args: Args) => Promise<void> {
  const run = precompile(build, false, answer);
  return ({ db }, ...args) => run(db, args).then(() => {});
}

/** PostgreSQL is told which numbers are whole, so they make different queries. */
export function kindOf(value: unknown): string {
  if (value instanceof Placeholder) return value.kind;
  return Number.isSafeInteger(value) ? 'integer' : typeof value;
}

function precompile<Args extends Argument[], Row>(
  build: Build<Args, Row>,
  firstOnly: boolean,
  answer?: Statement['answer'],
): (db: Db, args: Args) => Promise<QueryResult<Row>> {
  const compiled = new LRUCache<string, CompiledQuery<Row>>({ max: 64 });
  return (db, args) => {
    const values: unknown[] = [];
    const shape = `${isShared(db)}${shapeOf(args, values)}`;
    let query = compiled.get(shape);
    if (!query) compiled.set(shape, (query = build(db, ...withPlaceholders(args)).compile()));
    const parameters = query.parameters.map((one) => (one instanceof Placeholder ? values[one.index] : one));
    const statement: Statement<Row> = { ...query, parameters, firstOnly, answer, isFrequent: true };
    return db.executeQuery(statement);
  };
}

/** Describes all that the query's text can depend on, and adds the rest to `values`. */
function shapeOf(value: unknown, values: unknown[]): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value !== 'object') {
    values.push(value);
    return kindOf(value);
  }
  let shape = '{';
  for (const [name, part] of Object.entries(value)) shape += `${name}:${shapeOf(part, values)},`;
  return `${shape}}`;
}

function withPlaceholders<Args>(args: Args): Args {
  let count = 0;
  const replace = (value: unknown): unknown => {
    if (value === null || value === undefined) return value;
    if (typeof value !== 'object') return new Placeholder(count++, kindOf(value));
    if (Array.isArray(value)) return value.map(replace);
    return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, replace(part)]));
  };
  return replace(args) as Args;
}
