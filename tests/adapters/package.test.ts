import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';

test.each([
  ['ai-sdk', ['ai']],
  ['openai-agents', ['@openai/agents']],
  ['langchain', ['@langchain/core/messages', '@langchain/core/tools', '@langchain/langgraph', 'lru-cache']],
])('holdfast/%s loads its own framework, and no worker, store or Temporal', async (entry, packages) => {
  const { metafile } = await build({
    entryPoints: [`dist/src/adapters/${entry}.js`],
    absWorkingDir: fileURLToPath(new URL('../..', import.meta.url)),
    platform: 'node',
    format: 'esm',
    packages: 'external',
    bundle: true,
    metafile: true,
    write: false,
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports.map(({ path }) => path));
  const loaded = new Set(imports.filter((path) => !path.startsWith('node:')));
  expect(loaded).toEqual(new Set(packages));
  expect(
    Object.keys(metafile.inputs).filter((file) => /src\/(worker|store|server|tools)\//.test(file)),
  ).toEqual([]);
});
