// Several statements in one round trip. `pg` has a pipeline, but there a statement runs even if the one before it
// has failed, and each has its own answer packet and description of its rows.
import { LRUCache } from 'lru-cache';
import pg from 'pg';
import { toFieldName, toRow } from '../names.js';

export const types: pg.CustomTypesConfig = (() => {
  const overrides = new pg.TypeOverrides();
  overrides.setTypeParser(pg.types.builtins.INT8, Number);
  overrides.setTypeParser(pg.types.builtins.NUMERIC, Number);
  overrides.setTypeParser(pg.types.builtins.BOOL, (value: string) => Number(value === 't'));
  return overrides;
})();

export interface Command {
  sql: string;
  parameters: readonly unknown[];
  /** It will run again, so the server keeps it prepared. */
  isFrequent?: boolean;
}

export interface Answer {
  rows: Record<string, unknown>[];
  /** How many rows it returned or changed. */
  count: number;
}

interface Plan {
  /** Empty for one that is not kept. */
  name: string;
  /** Known once it has run, which shows that the server has it. */
  columns?: Columns;
}

interface Columns {
  names: string[];
  parsers: ((text: string) => unknown)[];
}

const NO_COLUMNS: Columns = { names: [], parsers: [] };
const MOST_PREPARED = 300;
/** A statement with more holds a list, and seldom comes again with one of the same length. */
const MOST_PARAMETERS = 64;

/** The prepared statements of one connection. */
export class Plans {
  /** The names that the server is yet to be told to forget. */
  readonly dropped: string[] = [];
  #made = 0;
  readonly #kept = new LRUCache<string, Plan>({
    max: MOST_PREPARED,
    memoMethod: () => ({ name: `holdfast_${(this.#made += 1)}` }),
    dispose: ({ name }) => this.dropped.push(name),
  });

  of({ sql, parameters, isFrequent }: Command): Plan {
    return isFrequent && parameters.length <= MOST_PARAMETERS ? this.#kept.memo(sql) : { name: '' };
  }

  clear(): void {
    this.#kept.clear();
  }
}

/** `pg` calls the `handle` methods. After a statement fails, the server skips the rest. */
export class Batch implements pg.Submittable {
  readonly #answers: Answer[] = [];
  readonly #sent: Plan[] = [];
  #described: Columns | undefined;
  #rows: Answer['rows'] = [];

  constructor(
    private readonly commands: readonly Command[],
    private readonly plans: Plans,
    private readonly resolve: (answers: Answer[]) => void,
    private readonly reject: (error: Error) => void,
  ) {}

  submit(wire: pg.Connection): void {
    wire.stream.cork();
    for (const name of this.plans.dropped.splice(0)) wire.close({ type: 'S', name }, true);
    for (const command of this.commands) {
      const plan = this.plans.of(command);
      const { name, columns } = plan;
      this.#sent.push(plan);
      // A try that failed may have left it prepared.
      if (!columns && name) wire.close({ type: 'S', name }, true);
      if (!columns) wire.parse({ name, text: command.sql, types: [] }, true);
      wire.bind({ statement: name, values: command.parameters.map(asText) }, true);
      if (!columns) wire.describe({ type: 'P' }, true);
      wire.execute({}, true);
    }
    wire.sync();
    wire.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.#described = {
      names: fields.map(({ name }) => toFieldName(name)),
      parsers: fields.map(({ dataTypeID }) => types.getTypeParser(dataTypeID) as Columns['parsers'][number]),
    };
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const { names, parsers } = this.#columns();
    const values = fields.map((text, index) => (text === null ? null : parsers[index]?.(text)));
    this.#rows.push(toRow(names, values));
  }

  /** `text` is such as `UPDATE 3`. */
  handleCommandComplete({ text }: { text: string }): void {
    (this.#sent[this.#answers.length] as Plan).columns = this.#columns();
    this.#answers.push({ rows: this.#rows, count: Number(text.slice(text.lastIndexOf(' '))) || 0 });
    this.#rows = [];
    this.#described = undefined;
  }

  handleError(error: Error): void {
    this.reject(error);
  }

  handleReadyForQuery(): void {
    this.resolve(this.#answers);
  }

  #columns(): Columns {
    return this.#described ?? this.#sent[this.#answers.length]?.columns ?? NO_COLUMNS;
  }
}

/** Stored text is JSON, which has no NUL. An id with one must find nothing, rather than fail. */
function asText(value: unknown): string | null {
  if (typeof value === 'string') return value.replaceAll('\0', '\uFFFD');
  return (value as number | bigint | boolean | null | undefined)?.toString() ?? null;
}
