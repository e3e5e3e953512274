import { extname, sep } from 'node:path';
import type { ModuleCache } from 'jiti';
import type { Tool } from '../../tools/tool.js';
import { unlessAborted } from '../../tools/unless-aborted.js';

const LOAD_MS = 30_000;

export interface Evaluated {
  tools: Tool[];
  /** The project's files that it imports. */
  imports: string[];
}

/** Runs a module's text afresh, as if it were at `path`. */
export async function evaluateModule(path: string, text: string): Promise<Evaluated> {
  const [{ createJiti }, holdfast] = await Promise.all([import('jiti'), import('../../index.js')]);
  // A project need not install Holdfast, and a ToolError from a second copy would not be recognised.
  const jiti = createJiti(path, { virtualModules: { holdfast }, moduleCache: false, fsCache: false });
  const cache: ModuleCache = {};
  const options = { filename: path, ext: extname(path), cache, async: true, forceTranspile: true };
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new Error(`it took more than ${LOAD_MS / 1000} s`)), LOAD_MS);
  try {
    const exported = await unlessAborted(Promise.resolve(jiti.evalModule(text, options)), deadline.signal);
    const imports = Object.keys(cache).filter(
      (file) => file !== path && !file.includes(`${sep}node_modules${sep}`),
    );
    return { tools: [...new Set(toolsIn(exported, 3))], imports };
  } finally {
    clearTimeout(timer);
  }
}

/** Tools may be exported by name, as the default, or in a list. */
function toolsIn(value: unknown, depth: number): Tool[] {
  if (typeof value !== 'object' || value === null) return [];
  if (isTool(value)) return [value];
  return depth === 0 ? [] : Object.values(value).flatMap((inner) => toolsIn(inner, depth - 1));
}

function isTool(value: object): value is Tool {
  return ['call', 'checkPermissions', 'render'].every(
    (key) => Object.hasOwn(value, key) && typeof Reflect.get(value, key) === 'function',
  );
}
