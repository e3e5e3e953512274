import { readFileSync, rmSync } from 'node:fs';
import { basename, extname, join, relative } from 'node:path';
import { listFiles, replaceFile } from './files.js';
import { licencesOf } from './licences.js';

const NOTICES = 'web/THIRD-PARTY-LICENSES.txt';

/**
 * Builds web/ into dist/web: one page, and assets that are named after their content.
 * @param {string} root
 * @returns {Promise<string[]>} The outputs, relative to dist/.
 */
export async function bundleConsole(root) {
  console.error('Bundling the console');
  const { build } = await import('esbuild');
  const dist = join(root, 'dist');
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: { console: 'web/main.tsx', icon: 'web/icon.svg' },
    entryNames: '[name]-[hash]',
    outdir: join(dist, 'web', 'assets'),
    loader: { '.svg': 'copy' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome123', 'firefox121', 'safari17.5'],
    metafile: true,
    write: false,
  });
  let page = readFileSync(join(root, 'web', 'index.html'), 'utf8');
  for (const { path, contents } of outputFiles) {
    replaceFile(path, Buffer.from(contents));
    page = page.replace(`%${extname(path).slice(1)}%`, `assets/${basename(path)}`);
  }
  replaceFile(join(dist, 'web', 'index.html'), page);
  replaceFile(join(dist, NOTICES), licencesOf(root, Object.keys(metafile.inputs)));
  const outputs = ['web/index.html', NOTICES, ...outputFiles.map(({ path }) => relative(dist, path))];
  for (const name of listFiles(dist, 'web')) if (!outputs.includes(name)) rmSync(join(dist, name));
  return outputs;
}
