// In OpenAI's strict mode a model's input always fits the schema, but the schema must list every key and require each.
// So an optional field becomes one that may be null, and what has keys of its own choosing becomes JSON in a string.
import { isObject } from '../text/json.js';

type Schema = Record<string, unknown>;
export type ObjectSchema = { type: 'object'; [keyword: string]: unknown };

export interface StrictForm {
  /** False if strict mode cannot express the tool's input. `schema` is then the original. */
  strict: boolean;
  schema: ObjectSchema;
  /** Makes input for `schema` into input for the original. Input that fits the original is left as it is. */
  restore(input: unknown): unknown;
}

/** One way for a value to fit a schema. A union has several. */
interface Branch {
  schema: Schema;
  fits(value: unknown): boolean;
  restore(value: unknown): unknown;
}

interface Place {
  root: Schema;
  /** The schemas around this one. To meet one of them again is recursion. */
  around: unknown[];
  depth: number;
  budget: { schemas: number };
}

// OpenAI allows ten levels, 5,000 properties and 1,000 values of enums. Each value counts as a schema here.
const MAX_DEPTH = 10;
const MAX_SCHEMAS = 1000;
const SCALARS = ['string', 'number', 'integer', 'boolean', 'null'];
/** Providers differ on which of these they take. The model is told of them in words, and the service checks them. */
const LIMITS =
  /^(default|format|pattern|multipleOf|uniqueItems|(min|max)(imum|Length|Items)|exclusiveM(in|ax)imum)$/;
const INEXPRESSIBLE = ['allOf', 'if', 'dependentSchemas', 'patternProperties', 'prefixItems'];

const ANNOTATIONS = ['title', 'description', 'default', 'examples'];
const JSON_KEY = 'written_as_json';

class NotStrict extends Error {}

export function strictForm(original: Schema): StrictForm {
  const root: ObjectSchema = { ...original, type: 'object' };
  try {
    if (!isClosedObject(root) || root.anyOf || root.oneOf || root.$ref) throw new NotStrict();
    const branch = objectBranch(root, { root, around: [root], depth: 1, budget: { schemas: MAX_SCHEMAS } });
    return {
      strict: true,
      schema: { ...branch.schema, type: 'object' },
      restore: (input) => branch.restore(input),
    };
  } catch (error) {
    if (!(error instanceof NotStrict)) throw error;
    return { strict: false, schema: root, restore: (input) => input };
  }
}

function branchesOf(node: unknown, outer: Place): Branch[] {
  if (!isObject(node)) throw new NotStrict();
  outer.budget.schemas -= Array.isArray(node.enum) ? node.enum.length : 1;
  if (outer.budget.schemas < 0) throw new NotStrict();
  const place = { ...outer, around: [...outer.around, node] };
  if (typeof node.$ref === 'string') return branchesOf(resolve(node.$ref, place.root), place);
  if (Object.keys(node).every((keyword) => ANNOTATIONS.includes(keyword))) return anyValueBranches();
  const union = node.anyOf ?? node.oneOf;
  if (Array.isArray(union) && node.type === undefined && node.properties === undefined)
    return unambiguous(union.flatMap((part) => branchesOf(part, place)));
  const expressible = !union && !outer.around.includes(node) && place.depth < MAX_DEPTH;
  const branches = typesOf(node).map((type): Branch => {
    if (SCALARS.includes(type)) return scalarBranch(node, type);
    const inner = { ...place, depth: place.depth + 1 };
    if (expressible && type === 'object' && isClosedObject(node)) return objectBranch(node, inner);
    if (expressible && type === 'array' && isList(node)) return arrayBranch(node, inner);
    return textBranch(node, type);
  });
  return unambiguous(branches);
}

/** Beside a plain string, JSON in a string could not be told from one. */
function unambiguous(branches: Branch[]): Branch[] {
  const strings = branches.filter(({ schema }) => schema.type === 'string');
  if (strings.some((branch) => 'isJson' in branch) && strings.some((branch) => !('isJson' in branch)))
    throw new NotStrict();
  return branches;
}

function typesOf(node: Schema): string[] {
  const values = valuesOf(node);
  const declared = node.type ?? values?.map(typeOf) ?? (node.properties ? 'object' : []);
  const types = new Set([declared, node.nullable === true ? 'null' : []].flat().map(String));
  // An enum may rule out a type that `type` lists.
  const left = [...types].filter((type) => values?.some((value) => hasType(value, type)) ?? true);
  if (left.length === 0) throw new NotStrict();
  return left;
}

function scalarBranch(node: Schema, type: string): Branch {
  const values = type === 'null' ? undefined : valuesOf(node)?.filter((value) => hasType(value, type));
  return {
    schema: { type, ...(values && { enum: values }) },
    fits: (value) => hasType(value, type) && (values?.includes(value) ?? true),
    restore: (value) => value,
  };
}

function objectBranch(node: Schema, place: Place): Branch {
  const required = Array.isArray(node.required) ? node.required : [];
  const fields = new Map(
    Object.entries(isObject(node.properties) ? node.properties : {}).map(([key, field]) => {
      const branches = branchesOf(field, place);
      const nullIsAbsent = !required.includes(key) && !branches.some((branch) => branch.fits(null));
      if (nullIsAbsent) branches.push(scalarBranch({}, 'null'));
      return [key, { ...joined(branches, field, place.root), nullIsAbsent }];
    }),
  );
  if (required.some((key) => !fields.has(key))) throw new NotStrict();
  return {
    schema: {
      type: 'object',
      properties: Object.fromEntries([...fields].map(([key, { schema }]) => [key, schema])),
      required: [...fields.keys()],
      additionalProperties: false,
    },
    fits: (value) =>
      isObject(value) &&
      required.every((key) => Object.hasOwn(value, key)) &&
      Object.entries(value).every(([key, part]) => fields.get(key)?.fits(part)),
    restore(value) {
      if (!isObject(value)) return value;
      const kept = Object.entries(value).filter(
        ([key, part]) => part !== null || !fields.get(key)?.nullIsAbsent,
      );
      return Object.fromEntries(
        kept.map(([key, part]) => [key, fields.has(key) ? fields.get(key)?.restore(part) : part]),
      );
    },
  };
}

function arrayBranch(node: Schema, place: Place): Branch {
  const item = joined(branchesOf(node.items, place), node.items, place.root);
  return {
    schema: { type: 'array', items: item.schema },
    fits: (value) => Array.isArray(value) && value.every((part) => item.fits(part)),
    restore: (value) => (Array.isArray(value) ? value.map((part) => item.restore(part)) : value),
  };
}

function textBranch(node: Schema, type: string): Branch & { isJson: true } {
  const { description: _description, default: _default, ...shape } = node;
  const description = `A JSON ${type}, written out as a string. Its schema: ${JSON.stringify(shape)}`;
  return {
    isJson: true,
    schema: { type: 'string', description },
    fits: (value) => typeof value === 'string' || hasType(value, type),
    restore: parsed,
  };
}

/** A plain string is one of the values, so an object or an array is written under a key that marks it as JSON. */
function anyValueBranches(): Branch[] {
  const text = { type: 'string', description: 'A JSON object or array, written out as a string' };
  const marked: Branch = {
    schema: {
      type: 'object',
      properties: { [JSON_KEY]: text },
      required: [JSON_KEY],
      additionalProperties: false,
    },
    fits: (value) => typeof value === 'object' && value !== null,
    restore: (value) => (isObject(value) && JSON_KEY in value ? parsed(value[JSON_KEY]) : value),
  };
  return [...['string', 'number', 'boolean', 'null'].map((type) => scalarBranch({}, type)), marked];
}

function parsed(value: unknown): unknown {
  try {
    return typeof value === 'string' ? (JSON.parse(value) as unknown) : value;
  } catch {
    // It stays a string. Where that is the wrong type, the service tells the model.
    return value;
  }
}

function joined(branches: Branch[], node: unknown, root: Schema): Branch {
  const only = branches.length === 1 ? branches[0] : undefined;
  const schema = only?.schema ?? { anyOf: branches.map((branch) => branch.schema) };
  const description = [wordsOf(node, root), schema.description].filter(Boolean).join(' ');
  return {
    schema: { ...schema, ...(description && { description }) },
    fits: (value) => branches.some((branch) => branch.fits(value)),
    restore(value) {
      // If none fits, the input is wrong. The nearest still drops the nulls, so that the error names the true fault.
      const chosen =
        branches.find((branch) => branch.fits(value)) ??
        branches.find(({ schema: { type } }) => type === typeOf(value));
      return chosen ? chosen.restore(value) : value;
    },
  };
}

/** A schema's description, with the limits that the strict form leaves out. */
function wordsOf(node: unknown, root: Schema): string {
  if (!isObject(node)) return '';
  const target = typeof node.$ref === 'string' ? resolve(node.$ref, root) : {};
  const whole = { ...(isObject(target) ? target : {}), ...node };
  const limits = Object.entries(whole)
    .filter(([key, value]) => LIMITS.test(key) && Math.abs(Number(value)) !== Number.MAX_SAFE_INTEGER)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return [whole.description, limits.length > 0 && `(${limits.join(', ')})`].filter(Boolean).join(' ');
}

function resolve(pointer: string, root: Schema): unknown {
  const [start, ...keys] = pointer.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  if (start !== '#') throw new NotStrict();
  return keys.reduce<unknown>((node, key) => (isObject(node) ? node[key] : undefined), root);
}

function isClosedObject(node: Schema): boolean {
  const closed = node.additionalProperties === undefined ? node.properties : !node.additionalProperties;
  return Boolean(closed) && !INEXPRESSIBLE.some((keyword) => keyword in node);
}

function isList(node: Schema): boolean {
  const typed = isObject(node.items) && Object.keys(node.items).length > 0;
  return typed && !INEXPRESSIBLE.some((keyword) => keyword in node);
}

function valuesOf(node: Schema): unknown[] | undefined {
  if ('const' in node) return [node.const];
  return Array.isArray(node.enum) ? node.enum : undefined;
}

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

function hasType(value: unknown, type: string): boolean {
  return type === 'integer' ? Number.isInteger(value) : typeOf(value) === type;
}
