import { createRequire } from 'node:module';
import type { Ajv, ValidateFunction } from 'ajv';
import { InputError } from '../../errors/input-error.js';
import { messageOf } from '../../errors/message-of.js';
import { createAjv, describeFault } from '../../mcp/tools/validate.js';
import { withinTime } from '../../text/time-limit.js';
import { patternEngine } from './patterns.js';
import { modernCopy, type Schema } from './walk.js';

const COMPILE_MS = 3000;
const META_SCHEMAS = {
  '2020': 'https://json-schema.org/draft/2020-12/schema',
  '2019': 'https://json-schema.org/draft/2019-09/schema',
  'draft-07': 'http://json-schema.org/draft-07/schema',
};
type Dialect = keyof typeof META_SCHEMAS;

const load = createRequire(import.meta.url);
const metaChecks = new Map<Dialect, ValidateFunction>();

export class SchemaError extends InputError {
  constructor(readonly fault: string) {
    super(`The output schema is not valid: ${fault}.`);
  }
}

export function refuseSchema(fault: string): never {
  throw new SchemaError(fault);
}

/** @throws {InputError} that names the fault. */
export function compileSchema(original: Schema, { linear }: { linear: boolean }): ValidateFunction {
  const schema = modernCopy(original);
  // Each schema gets its own Ajv, so that ids cannot clash. It is given no way to load another.
  const ajv = createAjv(dialectOf(schema, original.$schema), {
    allErrors: true,
    verbose: true,
    validateSchema: false,
    meta: false,
    ownProperties: true,
    inlineRefs: false,
    multipleOfPrecision: 9,
    code: { regExp: patternEngine(linear), optimize: false },
  });
  (load('ajv-formats') as (ajv: Ajv) => void)(ajv);
  try {
    return withinTime('compiling it', COMPILE_MS, () => {
      const check = ajv.compile(schema);
      // A reference that only leads back to itself shows on first use.
      for (const probe of [null, {}, []]) check(probe);
      return check;
    });
  } catch (error) {
    const { missingRef } = error as { missingRef?: string };
    if (missingRef !== undefined)
      refuseSchema(
        `the $ref ${JSON.stringify(missingRef.slice(0, 200))} leads to nothing within it. No file or address is read: copy what it needs into $defs`,
      );
    return refuseSchema(error instanceof RangeError ? 'its $ref go round in a circle' : messageOf(error));
  }
}

/** The declared draft if the schema fits it, or else one that it does fit: many are labelled wrongly, or not at all. */
function dialectOf(schema: Schema, declared: unknown): Dialect {
  const label = typeof declared === 'string' ? declared : '';
  if (/draft-0[0-3]/.test(label)) refuseSchema('its $schema is older than draft 4');
  const first = /draft-0\d/.test(label) ? 'draft-07' : label.includes('2019') ? '2019' : '2020';
  const fitting = ([first, '2020', 'draft-07'] as const).find((dialect) => metaCheck(dialect)(schema));
  if (fitting) return fitting;
  const check = metaCheck(first);
  check(schema);
  return refuseSchema(describeFault(check.errors![0]!));
}

function metaCheck(dialect: Dialect): ValidateFunction {
  const check =
    metaChecks.get(dialect) ??
    (createAjv(dialect, { verbose: true }).getSchema(META_SCHEMAS[dialect]) as ValidateFunction);
  metaChecks.set(dialect, check);
  return check;
}
