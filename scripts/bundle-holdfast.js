import { readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { bundleScript, INSTALLED } from './bundle-script.js';
import { TEMPORAL_PACKAGES } from './bundle-temporal.js';

/** Plain JavaScript that most starts load. The other packages are loaded as they are installed. */
const JOINED_PACKAGES = new Set([
  '@hono/node-server',
  'brace-expansion',
  'commander',
  'croner',
  'eventsource-parser',
  'execa',
  'fastest-levenshtein',
  'get-east-asian-width',
  'hono',
  'jsonc-parser',
  'kysely',
  'lru-cache',
  'p-limit',
  'picocolors',
  'pino',
  'rate-limiter-flexible',
  'unbash',
  'yaml',
  'zod',
  'zod-openapi',
]);

/**
 * Bundles these compiled modules. What they import on demand is still evaluated on demand. An import of anything outside
 * the bundle would move to its top, and so always run; each is therefore replaced by a module that stands in for it.
 * @param {string} compiled
 * @param {string[]} programs
 * @returns {Promise<import('./bundle-script.js').Bundle>}
 */
export function bundleHoldfast(compiled, programs) {
  /** @type {import('esbuild').Plugin['setup']} */
  const setup = (bundler) => {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) => {
      if (path.startsWith(INSTALLED)) return { external: true };
      if (isBuiltin(path))
        return kind === 'require-call' ? { external: true } : { path, namespace: 'builtin' };
      if (!importer.startsWith(compiled) || JOINED_PACKAGES.has(/^(@[^/]+\/)?[^/]+/.exec(path)[0]))
        return undefined;
      const isTemporal = TEMPORAL_PACKAGES.includes(path);
      if (kind === 'dynamic-import' && !isTemporal) return { path: INSTALLED + path, external: true };
      const value = isTemporal ? `__host.load('temporal', '${path}')` : `await import('${INSTALLED}${path}')`;
      const names = kind === 'dynamic-import' ? exportsOf(path) : importedNames(importer, path);
      return { path: `${path} ${names.join()}`, namespace: 'package', pluginData: standIn(value, names) };
    });
    bundler.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `${standIn(`__host.require('${path}')`, exportsOf(path))}\nexport default loaded;`,
    }));
    bundler.onLoad({ filter: /./, namespace: 'package' }, ({ pluginData }) => ({ contents: pluginData }));
  };
  const modules = Object.fromEntries(programs.map((file) => [file, `import('./${file}')`]));
  return bundleScript(compiled, modules, {
    format: 'esm',
    // The other build of jsonc-parser hides its imports from a bundler.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    plugins: [{ name: 'what stays outside', setup }],
  });
}

/**
 * A module that exports these properties of a value. Those that nothing uses are dropped, since to read one of Node's
 * own may load more of Node.
 * @param {string} value
 * @param {string[]} names
 * @returns {string}
 */
function standIn(value, names) {
  const lines = names.map(
    (name) =>
      `const _${name} = /* @__PURE__ */ Reflect.get(loaded, '${name}'); export { _${name} as ${name} };`,
  );
  return [`const loaded = ${value};`, ...lines].join('\n');
}

/**
 * @param {string} name
 * @returns {string[]}
 */
function exportsOf(name) {
  return Object.keys(createRequire(import.meta.url)(name)).filter((key) => key !== 'default');
}

/**
 * What a compiled file takes from a package. A name that is missed here fails the build.
 * @param {string} file
 * @param {string} name
 * @returns {string[]}
 */
function importedNames(file, name) {
  const statements = readFileSync(file, 'utf8').matchAll(/^(?:import|export) ([^";]*) from "(.*)";$/gm);
  const names = [...statements]
    .filter((statement) => statement[2] === name)
    .flatMap(([, clause]) => {
      if (clause.includes('*')) throw new Error(`${file} must name what it imports from ${name}`);
      const named = /\{(.*)\}/s.exec(clause)?.[1].split(',') ?? [];
      return [...(clause.startsWith('{') ? [] : ['default']), ...named.flatMap((it) => /\w+/.exec(it) ?? [])];
    });
  return [...new Set(names)];
}
