import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { describeCustom, standIn } from '../../src/catalog/custom/descriptor.js';
import { assemble } from '../../src/catalog/assemble.js';
import { withExternalTools, type Sources } from '../../src/catalog/record.js';
import { openSources } from '../../src/catalog/sources.js';
import { loadSettings } from '../../src/config/load-settings.js';
import { builtinTools, noService } from '../../src/registry/builtin.js';
import { buildTool } from '../../src/tools/build-tool.js';
import { definitionOf } from '../../src/tools/offered.js';
import { scratch } from '../support/scratch.js';
import { toolSession } from '../support/tool-context.js';

const builtIn = builtinTools();
const tool = (name: string, data = "'ok'") =>
  `buildTool({ name: '${name}', description: 'd', input: z.object({ n: z.number() }), call: async () => ({ data: ${data} }) })`;
const module = (body: string) => `import { buildTool, z } from 'holdfast';\n${body}`;

function project(files: Record<string, string>, customTools = Object.keys(files), trust = true) {
  const [cwd, home] = [scratch(), scratch()];
  const save = (name: string, text: string) => writeFileSync(join(cwd, name), text);
  for (const [name, text] of Object.entries(files)) save(name, text);
  save('s.json', JSON.stringify({ customTools }));
  const env = { HOME: home, HOLDFAST_MANAGED_SETTINGS: join(home, 'managed.json') };
  const settings = loadSettings({
    cwd,
    env,
    holdfastHome: home,
    flags: { trust, settingsFile: join(cwd, 's.json') },
  });
  const worker = openSources(home, builtIn);
  const begin = async () => {
    const { external, notices } = await withExternalTools(worker, settings, env);
    const toolsIn = async (sources?: Sources) =>
      (await assemble(builtIn, external, sources, noService)).slice(builtIn.length);
    const run = async (sources = worker) => {
      const context = toolSession(cwd).context();
      const bound = await (await toolsIn(sources))[0]!.bind!({ n: 1 }, context);
      return 'tool' in bound && (await bound.tool.call(bound.input, context)).data;
    };
    return { notices, toolsIn, run };
  };
  return { save, begin, worker, restarted: () => openSources(home, builtIn) };
}

it('finds tools however a module exports them, and sorts them after the built-in ones', async () => {
  const { begin, worker } = project({
    'a.ts': `\uFEFF${module(`export const z1: unknown = ${tool('Zed')};\r\nexport const other = 1;`)}`,
    'b.mjs': module(`await 0; export default [${tool('Abe')}];`),
    'c.cjs': `const { buildTool, z } = require('holdfast'); module.exports = ${tool('Mid')};`,
  });
  const { notices, toolsIn } = await begin();
  expect(notices).toEqual([]);
  expect((await toolsIn(worker)).map(({ name }) => name)).toEqual(['Abe', 'Mid', 'Zed']);
  // A process that imports no module sees the same definitions.
  expect((await toolsIn()).map(definitionOf)).toEqual((await toolsIn(worker)).map(definitionOf));
});

it("gives a worker that lacks a program's tool the same definition, and only the traits that always hold", () => {
  const node: z.ZodType = z.lazy(() => z.object({ children: z.array(node), n: z.int().default(1) }));
  const input = z.object({ tree: node, dry: z.boolean().meta({ id: 'Dry' }).describe('d') });
  const call = async () => ({ data: 'ok' });
  const spec = { name: 'Own', description: 'd', input, call, isConcurrencySafe: true };
  const own = buildTool({ ...spec, isReadOnly: ({ dry }) => !dry }) as Parameters<typeof definitionOf>[0];
  const other = standIn(JSON.parse(JSON.stringify(describeCustom(own))), { kind: 'worker' });
  expect(definitionOf(other)).toStrictEqual(definitionOf(own));
  expect([other.isConcurrencySafe({}), other.isReadOnly({})]).toEqual([true, false]);
});

it('gives a notice for each module that fails and each name that is taken, and keeps the rest', async () => {
  const files = {
    'broken.ts': 'export const = ;',
    'empty.ts': 'export const a = 1;',
    'clash.ts': module(`export default [${tool('Read')}, ${tool('mcp__a__b')}, ${tool('Fine')}];`),
  };
  const { notices, toolsIn } = await project(files, [...Object.keys(files), 'absent.ts']).begin();
  expect(notices).toEqual(
    [/broken.ts/, /exports nothing/, /Read is taken/, /mcp__a__b is taken/, /ENOENT/].map((text) =>
      expect.stringMatching(text),
    ),
  );
  expect(await toolsIn()).toMatchObject([{ name: 'Fine' }]);
});

it("does not run an untrusted project's module, whoever names it", async () => {
  const { notices, toolsIn } = await project(
    { 'a.ts': module(`export default ${tool('A')};`) },
    undefined,
    false,
  ).begin();
  expect([notices, await toolsIn()]).toEqual([[expect.stringContaining('holdfast trust')], []]);
});

it('gives an edit, also to an imported file, to the next turn only', async () => {
  const word = 'word.ts';
  const main = (data: string) =>
    module(`import { word } from './${word}'; export default ${tool('A', data)};`);
  const { begin, save, restarted } = project({ 'a.ts': main('word'), [word]: "export const word = 'one';" }, [
    'a.ts',
  ]);
  const first = await begin();
  save('a.ts', main("word + '!'"));
  const second = await begin();
  expect([await first.run(), await first.run(restarted()), await second.run()]).toEqual([
    'one',
    'one',
    'one!',
  ]);
  save(word, "export const word = 'two';");
  expect([await (await begin()).run(), await second.run()]).toEqual(['two!', 'one!']);
  expect(await second.run(restarted())).toBe('one!');

  save('a.ts', module(`export default ${tool('A')};`));
  await begin();
  save('a.ts', main('word'));
  expect(await (await begin()).run()).toBe('two');
});

it('gives an edit to an imported JavaScript file to the next turn, and never runs it in this one', async () => {
  const main = module(`import { word } from './word.mjs'; export default ${tool('A', 'word')};`);
  const { begin, save, restarted } = project({ 'a.ts': main, 'word.mjs': "export const word = 'one';" }, [
    'a.ts',
  ]);
  const first = await begin();
  save('word.mjs', "export const word = 'two';");
  expect([await (await begin()).run(), await first.run()]).toEqual(['two', 'one']);
  await expect(first.run(restarted())).rejects.toThrow('changed since the turn began');
});

it('gives a notice for a module that ends its process as it loads', async () => {
  const { notices } = await project({ 'a.ts': 'process.exit(7);' }).begin();
  expect(notices).toEqual([expect.stringContaining('exited with code 7')]);
});
