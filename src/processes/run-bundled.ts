// Runs one of Holdfast's programs from the bundles that scripts/build-service.js makes. They are scripts and not ES
// modules, since Node 20 can keep the compiled form only of a script.
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { compileCached } from './code-cache.js';

type Bundle = 'holdfast' | 'temporal';

/** The modules that a bundle offers. None is evaluated before it is asked for. */
type Modules = Record<string, () => unknown>;

/** What a module would have from Node, and a script lacks. */
interface Host {
  url: string;
  require: NodeJS.Require;
  import(name: string): Promise<unknown>;
  load(bundle: Bundle, name: string): unknown;
}

const evaluated: Partial<Record<Bundle, Modules>> = {};

/** Evaluates a module of a bundle, with the compiled code that is kept under `cacheName`. */
export function runBundled(bundle: Bundle, name: string, cacheName: string): unknown {
  return (evaluated[bundle] ??= evaluate(bundle, cacheName))[name]!();
}

/** Each of the CLI's commands runs other code, and so has its own cache. */
export function commandCacheName(args: string[]): string {
  const [command = ''] = args;
  const isCommand = /^[a-z][a-z-]{0,23}$/.test(command) && !args.includes('--help') && !args.includes('-h');
  return isCommand ? `cli-${command}` : 'cli';
}

function evaluate(bundle: Bundle, cacheName: string): Modules {
  const url = new URL(`../../service/${bundle}.bundle.js`, import.meta.url).href;
  const define = compileCached(fileURLToPath(url), cacheName).runInThisContext() as (host: Host) => Modules;
  return define({
    url,
    require: createRequire(url),
    import: (name) => import(name),
    load: (other, name) => runBundled(other, name, cacheName),
  });
}
