import { describe, expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program.js';
import { openApiDocument } from '../../src/server/openapi/document.js';
import { ROUTES } from '../../src/server/routes/index.js';
import { describeCli } from './cli.js';
import { describeOpenApi, type OpenApi } from './openapi.js';
import { compare, currentLines, promisedLines, SURFACES, type Surface } from './surface.js';

test.each(Object.keys(SURFACES) as Surface[])('the public surface is as promised: %s', (name) => {
  const { kind, message } = compare(promisedLines(name), currentLines(name));
  expect(kind, message).toBe('same');
});

describe('a change is judged', () => {
  type Schemas = OpenApi['components']['schemas'];
  const addField = (schema: Schemas[string], isRequired: boolean) => {
    schema.properties!.extra = { type: 'string' };
    if (isRequired) schema.required = [...(schema.required ?? []), 'extra'];
  };

  test.each<[string, string, (schemas: Schemas) => unknown]>([
    ['a new field in an answer', 'grown', (it) => addField(it.Turn!, true)],
    ['a new optional field in a request', 'grown', (it) => addField(it.TurnRequest!, false)],
    ['a new required field in a request', 'broken', (it) => addField(it.TurnRequest!, true)],
    ['a field that is gone', 'broken', (it) => delete it.Turn!.properties!.session],
    ['a field that may now be absent', 'broken', (it) => it.Turn!.required!.pop()],
    ['a field of another type', 'broken', (it) => (it.Turn!.properties!.session = { type: 'number' })],
    ['new prose', 'same', (it) => (it.Turn!.description = 'Reworded')],
  ])('%s: %s', (_, kind, change) => {
    const document = structuredClone(openApiDocument(ROUTES)) as OpenApi;
    const before = describeOpenApi(document);
    change(document.components.schemas);
    expect(compare(before, describeOpenApi(document)).kind).toBe(kind);
  });

  test('a new flag only adds, unless it is required', () => {
    const judge = (method: 'option' | 'requiredOption') =>
      compare(describeCli(), describeCli(createProgram()[method]('--extra <value>')));
    expect(judge('option')).toEqual({ kind: 'grown', message: expect.stringContaining('npm run baseline') });
    expect(judge('requiredOption')).toEqual({ kind: 'broken', message: expect.stringContaining('--extra') });
  });
});
