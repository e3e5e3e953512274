import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { bundleConsole } from './build-console.js';
import { BIN, bundleService } from './build-service.js';
import { fingerprint, listFiles, replaceFile } from './files.js';
import { prune } from './prune.js';

const BUNDLE = 'workflow-bundle.js';
const SETUP_STATE = '.setup';
const BUILD_ID = 'build.id';
const CHECKSUMS = 'build.sums';
const BUILD_INPUTS = ['package.json', 'package-lock.json', 'tsconfig.json', 'scripts/build.js'];

/**
 * Brings dist/ up to date with the sources.
 * @param {string} root
 * @param {{force: boolean}} options
 * @returns {Promise<void>}
 */
export async function build(root, { force }) {
  const bundlers = listFiles(root, 'scripts').filter((name) =>
    /\/(build-service|bundle-.*|licences|prune)\.js$/.test(name),
  );
  const sources = [...BUILD_INPUTS, ...bundlers, 'worker.ts', ...listFiles(root, 'src')];
  await whenStale(root, 'compile', sources, force, () => compile(root, { checkTypes: force }));
  // Workflows import only types from outside their folder, so nothing else can change the bundle.
  const workflows = [...BUILD_INPUTS, ...listFiles(root, 'src/workflows')];
  await whenStale(root, 'bundle', workflows, false, () => bundleWorkflows(root));
  const pages = [
    'scripts/build-console.js',
    'scripts/licences.js',
    ...listFiles(root, 'web'),
    ...listFiles(root, 'src/client'),
  ];
  await whenStale(root, 'console', [...BUILD_INPUTS, ...pages], false, () => bundleConsole(root));
  if (!existsSync(join(root, 'dist', BUILD_ID))) seal(join(root, 'dist'));
}

/**
 * Lists each file's checksum, and names the build after that list. By these a running service tells that there is a
 * new build, and that all of it has arrived.
 * @param {string} dist
 * @returns {void}
 */
export function seal(dist) {
  /** @param {string | Buffer} content */
  const sha256 = (content) => createHash('sha256').update(content).digest('hex');
  const sums = listFiles(dist, '.')
    .filter((name) => !/^(\.setup\/|build\.)|\.(map|d\.m?ts|draft|cache)$/.test(name))
    .map((name) => `${sha256(readFileSync(join(dist, name)))}  ${name}\n`)
    .join('');
  replaceFile(join(dist, CHECKSUMS), sums);
  replaceFile(join(dist, BUILD_ID), sha256(sums));
}

/**
 * Runs a step if its inputs changed since it last succeeded, or one of its outputs is gone.
 * @param {string} root
 * @param {string} step
 * @param {string[]} inputs
 * @param {boolean} force
 * @param {() => string[] | Promise<string[]>} run Returns its outputs, relative to dist/.
 * @returns {Promise<void>}
 */
async function whenStale(root, step, inputs, force, run) {
  const stamp = join(root, 'dist', SETUP_STATE, `${step}.json`);
  const hash = fingerprint(root, inputs);
  const last = existsSync(stamp) ? JSON.parse(readFileSync(stamp, 'utf8')) : undefined;
  if (!force && last?.hash === hash && last.outputs.every((name) => existsSync(join(root, 'dist', name))))
    return;
  rmSync(stamp, { force: true });
  rmSync(join(root, 'dist', BUILD_ID), { force: true });
  replaceFile(stamp, JSON.stringify({ hash, outputs: await run() }));
}

/**
 * @param {string} root
 * @param {{checkTypes: boolean}} options
 * @returns {Promise<string[]>}
 */
async function compile(root, { checkTypes }) {
  console.error('Compiling');
  const dist = join(root, 'dist');
  const staging = join(dist, SETUP_STATE, 'compiled');
  rmSync(staging, { recursive: true, force: true });
  await Promise.all([transpile(root, staging), declare(root, staging, { checkTypes })]);
  const copied = listFiles(root, 'src').filter((name) => !name.endsWith('.ts'));
  for (const name of copied) cpSync(join(root, name), join(staging, name));
  await bundleService(realpathSync(staging));
  prune(root, staging);

  const outputs = listFiles(staging, '.');
  for (const name of outputs) {
    replaceFile(
      join(dist, name),
      readCompiled(join(staging, name), join(dist, name)),
      name === BIN ? 0o755 : 0o644,
    );
  }
  rmSync(staging, { recursive: true });
  dropStale(dist, new Set([...outputs, BUNDLE]));
  return outputs;
}

/**
 * esbuild takes a fifth of tsc's time for this, and drops most comments, which would be a quarter of the package's code.
 * @param {string} root
 * @param {string} outdir
 * @returns {Promise<void>}
 */
async function transpile(root, outdir) {
  const { build } = await import('esbuild');
  await build({
    absWorkingDir: root,
    entryPoints: ['worker.ts', ...listFiles(root, 'src').filter((name) => /(?<!\.d)\.ts$/.test(name))],
    outbase: '.',
    outdir,
    target: 'es2023',
    sourcemap: true,
    sourcesContent: false,
  });
}

/**
 * @param {string} root
 * @param {string} outdir
 * @param {{checkTypes: boolean}} options
 * @returns {Promise<void>}
 */
async function declare(root, outdir, { checkTypes }) {
  // Each further thread would work out the same types again.
  const flags = ['--outDir', outdir, '--emitDeclarationOnly', '--singleThreaded'];
  const tsc = spawn(join(root, 'node_modules', '.bin', 'tsc'), checkTypes ? flags : [...flags, '--noCheck'], {
    cwd: root,
    env: { ...process.env, GOGC: '400' },
    stdio: ['ignore', 2, 2],
  });
  const [status] = await once(tsc, 'exit');
  if (status !== 0) throw new Error('tsc failed');
}

/**
 * @param {string} path
 * @param {string} destination
 * @returns {string}
 */
function readCompiled(path, destination) {
  const text = readFileSync(path, 'utf8');
  if (!path.endsWith('.map')) return text;
  // A map's paths are relative to where it lies, and it is about to move.
  const map = JSON.parse(text);
  const sources = map.sources.map((source) => relative(dirname(destination), join(dirname(path), source)));
  return JSON.stringify({ ...map, sources });
}

/**
 * @param {string} dist
 * @param {Set<string>} current
 * @returns {void}
 */
function dropStale(dist, current) {
  for (const name of listFiles(dist, '.')) {
    if (!current.has(name) && ![SETUP_STATE, 'web'].includes(name.split('/')[0]))
      rmSync(join(dist, name), { force: true });
  }
}

/**
 * @param {string} root
 * @returns {Promise<string[]>}
 */
async function bundleWorkflows(root) {
  console.error('Bundling workflows');
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const workflowsPath = join(root, 'src', 'workflows', 'index.ts');
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    // Otherwise each workflow evaluates every module anew. So a module there must keep no state of its own.
    preloadModules: [workflowsPath],
    logger: new DefaultLogger('WARN'),
    // The worker needs an inline source map, and parses it at every start. The sources' text is most of its size.
    webpackConfigHook: (config) => ({
      ...config,
      devtool: 'inline-nosources-source-map',
      // Not the absolute paths of the machine that builds the package.
      output: { ...config.output, devtoolModuleFilenameTemplate: '[resource-path]' },
    }),
  });
  replaceFile(join(root, 'dist', BUNDLE), code);
  return [BUNDLE];
}
