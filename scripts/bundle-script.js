/** @typedef {{code: string, inputs: string[]}} Bundle Its inputs are relative to the folder that it was built in. */

/** Marks an `import()` that is left for Node, so that it can be told from text that only looks like one. */
export const INSTALLED = 'installed:';

/**
 * Builds a script whose value is a function. That takes the `Host` of src/processes/run-bundled.ts, which the bundled
 * code sees as `__host`, and returns the modules.
 * @param {string} folder
 * @param {Record<string, string>} modules For each name, the expression that evaluates the module.
 * @param {import('esbuild').BuildOptions} options
 * @returns {Promise<Bundle>}
 */
export async function bundleScript(folder, modules, options) {
  const { build } = await import('esbuild');
  const entries = Object.entries(modules).map(([name, load]) => `${JSON.stringify(name)}: () => ${load}`);
  const { outputFiles, metafile, warnings } = await build({
    absWorkingDir: folder,
    stdin: { contents: `__modules = { ${entries.join(', ')} };`, resolveDir: folder },
    bundle: true,
    platform: 'node',
    // Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 160,
    legalComments: 'none',
    define: { 'import.meta.url': '__host.url' },
    logOverride: { 'unsupported-dynamic-import': 'warning' },
    logLevel: 'error',
    metafile: true,
    write: false,
    ...options,
  });
  // A script cannot import a name that is computed. The packages do so only in features that Holdfast does not use.
  const own = warnings.find(({ location }) => !location?.file.includes('node_modules'));
  if (own) throw new Error(`${own.location?.file} cannot be bundled: ${own.text}`);
  // A long line may be broken anywhere, also inside a string.
  const marker = new RegExp(
    String.raw`\bimport\(\s*"${INSTALLED.split('').join(String.raw`(?:\\\n)?`)}`,
    'g',
  );
  const body = outputFiles[0].text.replace(marker, '__host.import("');
  return {
    code: `(function (__host) { 'use strict'; const { require } = __host; let __modules;\n${toAscii(body)}return __modules; })\n`,
    inputs: Object.keys(metafile.inputs),
  };
}

/**
 * One other character would make V8 keep all of the text in two bytes a character. esbuild escapes them everywhere but
 * in regular expressions and tagged templates.
 * @param {string} code
 * @returns {string}
 */
function toAscii(code) {
  const changed = /\\\P{ASCII}|String\.raw`[^`]*\P{ASCII}/u.exec(code);
  if (changed) throw new Error(`Write the last character as an escape: ${changed[0].slice(-60)}`);
  return code.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
