// The launcher's process: see launcher.ts. Plain JavaScript, so that it starts the same from the sources and the build.
// It needs nothing that execa adds, and what a start costs grows with the memory of the process that makes it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

const STDERR_CHARS = 2000;

/** @type {Map<number, import('node:stream').Writable>} */
const inputs = new Map();

/** @param {import('./launcher.js').Report} report */
const tell = (report) => process.connected && process.send?.(report, () => {});

/**
 * @param {number} id
 * @param {import('./launcher.js').Launch} launch
 */
async function run(id, { file, args, cwd, env, maxBytes }) {
  const stdio = maxBytes === undefined ? 'ignore' : 'pipe';
  const child = spawn(file, args, { detached: true, cwd, env, stdio });
  /** @type {Buffer[]} */
  const chunks = [];
  let [size, stderr] = [0, ''];
  if (child.pid !== undefined && maxBytes !== undefined) {
    child.stdout.on('data', (chunk) => {
      chunks.push(chunk);
      if ((size += chunk.length) > maxBytes) child.stdout.destroy();
    });
    child.stderr.setEncoding('utf8').on('data', (text) => (stderr = (stderr + text).slice(-STDERR_CHARS)));
    // A program may end without reading its input.
    inputs.set(
      id,
      child.stdin.on('error', () => child.stdin.destroy()),
    );
    tell({ id, pid: child.pid });
  }
  const [exitCode, signal] = await once(child, 'close').finally(() => inputs.delete(id));
  const stdout = Buffer.concat(chunks);
  tell({ id, end: { exitCode: exitCode ?? undefined, signal: signal ?? undefined, stdout, stderr } });
}

process.on('message', (/** @type {import('./launcher.js').Order} */ order) => {
  if ('input' in order) inputs.get(order.id)?.end(order.input);
  else
    run(order.id, order.launch).catch((error) =>
      tell({ id: order.id, end: { failure: error.code ?? String(error), stdout: Buffer.of(), stderr: '' } }),
    );
});
// What it has started goes on without it. A Ctrl-C is for its parent to act on.
process.on('disconnect', () => process.exit());
process.on('SIGINT', () => {});
