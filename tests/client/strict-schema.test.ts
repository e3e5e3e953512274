import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { strictForm } from '../../src/client/strict-schema.js';

const ajv = new Ajv2020();
const tree: z.ZodType = z.strictObject({
  name: z.string(),
  get children() {
    return z.array(tree).optional();
  },
});
const shapes = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('keep'), note: z.string().nullable().optional() }),
  z.strictObject({ kind: z.literal('drop'), note: z.string().optional() }),
]);

test.each<[string, z.ZodType, unknown, unknown]>([
  ['an optional field', z.int().optional(), null, undefined],
  ['a field with a default', z.enum(['a', 'b']).default('a'), null, undefined],
  ['a null that is meant', z.string().nullable().optional(), null, null],
  ['fields in a list', z.array(z.object({ a: z.int().optional() })), [{ a: null }, { a: 0 }], [{}, { a: 0 }]],
  ['a record', z.record(z.string(), z.unknown()), '{"a":null}', { a: null }],
  ['any value, as an object', z.unknown(), { written_as_json: '{"a":1}' }, { a: 1 }],
  ['any value, as a string', z.unknown(), '{"a":1}', '{"a":1}'],
  ['a tuple', z.tuple([z.int(), z.string()]), '[1,"a"]', [1, 'a']],
  ['a string that looks like JSON', z.string(), '{"a":1}', '{"a":1}'],
  [
    'each branch of a union',
    z.array(shapes),
    ['keep', 'drop'].map((kind) => ({ kind, note: null })),
    [{ kind: 'keep', note: null }, { kind: 'drop' }],
  ],
  ['recursion', tree, { name: 'a', children: ['{"name":"b"}'] }, { name: 'a', children: [{ name: 'b' }] }],
])('%s goes to strict form and back', (_name, field, written, meant) => {
  const original = z.strictObject({ field });
  const { strict, schema, restore } = strictForm(z.toJSONSchema(original, { io: 'input' }));
  const input = meant === undefined ? {} : { field: meant };
  const fits = ajv.compile(schema);
  expect([strict, fits({ field: written }), fits({})]).toEqual([true, true, false]);
  expect(restore({ field: written })).toStrictEqual(input);
  expect(restore(input)).toStrictEqual(input);
  expect(original.safeParse(input).success).toBe(true);
});

test('limits are told in words', () => {
  const { schema } = strictForm(z.toJSONSchema(z.object({ count: z.int().min(1).describe('How many') })));
  expect(schema.properties).toEqual({ count: { type: 'integer', description: 'How many (minimum: 1)' } });
});

const doubling = Object.fromEntries(
  Array.from({ length: 60 }, (_, at) => [at, { anyOf: [0, 1].map(() => ({ $ref: `#/$defs/${at + 1}` })) }]),
);

test.each<[string, Record<string, unknown>]>([
  ['any keys', { type: 'object' }],
  ['a string or a record', { properties: { a: { anyOf: [{ type: 'string' }, { type: 'object' }] } } }],
  ['a reference to itself', { properties: { a: { $ref: '#/properties/a' } } }],
  [
    'references that multiply',
    { properties: { a: { $ref: '#/$defs/0' } }, $defs: { ...doubling, 60: { type: 'null' } } },
  ],
])('a tool with %s stays as it is', (_name, original) => {
  const { strict, schema, restore } = strictForm(original);
  expect([strict, schema, restore({ a: null })]).toEqual([
    false,
    { ...original, type: 'object' },
    { a: null },
  ]);
});
