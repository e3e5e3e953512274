// A turn records the text of each module, so an edit reaches the next turn and never the one that made it.
import { readFileSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Settings } from '../../config/settings.js';
import { messageOf } from '../../errors/message-of.js';
import type { ModuleRecord } from '../../runtime/catalog-record.js';
import { startOf } from '../../text/clip.js';
import { decodeText } from '../../text/decode-text.js';
import { digest } from '../../text/ids.js';
import { namesOf } from '../../tools/offered.js';
import type { Tool } from '../../tools/tool.js';
import { withCode } from './bind.js';
import { standIn } from './descriptor.js';
import { keyWith, type Variables } from './environment.js';
import { hashOf, loadModule, ModuleProcesses } from './module-processes.js';

interface Reading {
  record: ModuleRecord;
  imports: [path: string, hash: string][];
}

export class ToolModules {
  /** By version and variables. One that is dropped here still serves the turns that have it, and its idle processes expire. */
  readonly #processes = new LRUCache<string, ModuleProcesses>({ max: 200 });
  /** By path and variables: its latest record, with the hash that each imported file had on disk. */
  readonly #latest = new LRUCache<string, Promise<Reading>>({ max: 200 });

  constructor(private readonly builtIn: readonly Tool[]) {}

  async record(
    settings: Settings,
    userHome: string,
  ): Promise<{ modules: ModuleRecord[]; notices: string[] }> {
    const modules: ModuleRecord[] = [];
    const notices: string[] = [];
    const taken = new Set(this.builtIn.flatMap(namesOf));
    for (const written of new Set(settings.options.customTools)) {
      try {
        const module = await this.#read(locate(written, settings, userHome), settings.env);
        const tools = module.tools.filter(({ definition: { name }, aliases }) => {
          const clash = [name, ...aliases].find((one) => taken.has(one) || one.startsWith('mcp__'));
          if (clash)
            notices.push(
              `The tool ${name} of ${written} is left out: the name ${clash} is taken. Rename it.`,
            );
          else for (const one of [name, ...aliases]) taken.add(one);
          return !clash;
        });
        modules.push({ ...module, tools });
      } catch (error) {
        notices.push(`The custom tools of ${written} are left out: ${explain(error)}`);
      }
    }
    return { modules, notices };
  }

  /** The recorded tools. A process starts only once one of them is asked something. */
  toolsOf(record: ModuleRecord, variables: Variables): Tool[] {
    const key = keyWith(variables, record.version);
    const processes = this.#processes.get(key) ?? new ModuleProcesses(record, variables);
    this.#processes.set(key, processes);
    const source = { kind: 'custom', module: record.path } as const;
    return record.tools.map((tool) =>
      withCode({ ...standIn(tool, source), isStandIn: false }, processes.codeOf(tool.fingerprint)),
    );
  }

  /** Ends the processes that are idle. */
  close(): void {
    for (const processes of this.#processes.values()) processes.close();
  }

  async #read(path: string, variables: Variables): Promise<ModuleRecord> {
    const text = decodeText(readFileSync(path));
    const key = keyWith(variables, path);
    const earlier = this.#latest.get(key);
    // What a module that failed had lacked may be installed by now.
    const known = await earlier?.catch(() => undefined);
    if (known?.record.text === text && known.imports.every(([file, hash]) => hashOf(file) === hash))
      return known.record;
    // Turns that begin together share one loading.
    const latest = this.#latest.get(key);
    if (latest && latest !== earlier) return (await latest).record;
    const reading = this.#load(path, text, variables);
    this.#latest.set(key, reading);
    return (await reading).record;
  }

  async #load(path: string, text: string, variables: Variables): Promise<Reading> {
    const first = await loadModule({ path, text }, variables);
    const { tools, sources, others } = first.loaded;
    if (tools.length === 0) {
      first.process.kill();
      throw new Error('it exports nothing that buildTool made.');
    }
    const hashes = Object.fromEntries(others.map((file) => [file, hashOf(file)]));
    const version = digest(JSON.stringify([path, text, sources, hashes]));
    const record = { path, text, sources, hashes, version, tools };
    const key = keyWith(variables, version);
    this.#processes.get(key)?.close();
    this.#processes.set(key, new ModuleProcesses(record, variables, first));
    return { record, imports: [...Object.keys(sources), ...others].map((file) => [file, hashOf(file)]) };
  }
}

function locate(written: string, { projectRoot, trusted }: Settings, userHome: string): string {
  if (written.startsWith('~/')) return join(userHome, written.slice(2));
  // The user's own settings may name it, and would then run whatever any repository keeps there.
  if (!isAbsolute(written) && !trusted)
    throw new Error(`it is the project's code. To run it: holdfast trust ${projectRoot}`);
  return resolve(projectRoot, written);
}

function explain(error: unknown): string {
  return startOf(messageOf(error).replace(/\s+/g, ' '), 1000).toWellFormed();
}
