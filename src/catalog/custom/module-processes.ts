// The processes that run one version of a module, with one set of variables. Each call has one to itself.
import { readFileSync } from 'node:fs';
import pLimit from 'p-limit';
import { builtFile } from '../../config/installation.js';
import { messageOf } from '../../errors/message-of.js';
import { Subprocess, SubprocessEnded } from '../../processes/subprocess.js';
import { WarmProcesses } from '../../processes/warm-processes.js';
import type { ModuleSource, ModuleVersion } from '../../runtime/catalog-record.js';
import { digest } from '../../text/ids.js';
import type { ToolContext } from '../../tools/context.js';
import { MOST_CRASHES, ToolCrashed } from '../../tools/crashes.js';
import type { ToolResult } from '../../tools/tool.js';
import { unlessAborted } from '../../tools/unless-aborted.js';
import type { Question, Subject } from './answer.js';
import type { ToolCode } from './bind.js';
import { processEnvironment, type Variables } from './environment.js';
import { CHANGED, type Loaded, type Request } from './protocol.js';
import { callIn, exchange } from './remote-call.js';

/** For loading, and for each question about an input. */
const ANSWER_MS = 30_000;
const IDLE_MS = 300_000;
const MOST_CALLS = 16;
/** Beside the calls, so that slow calls keep none from being judged. */
const MOST_QUESTIONS = 4;

export class ModuleProcesses {
  readonly #calls = pLimit(MOST_CALLS);
  readonly #questions = pLimit(MOST_QUESTIONS);
  readonly #warm = new WarmProcesses(() => this.#start(), IDLE_MS);
  #compiled: ModuleSource['compiled'];

  /** `first` is a process that has loaded this version already. */
  constructor(
    private readonly version: ModuleVersion,
    private readonly variables: Variables,
    first?: { process: Subprocess; loaded: Loaded },
  ) {
    this.#compiled = first?.loaded.compiled;
    if (first) this.#warm.keep(first.process);
  }

  codeOf(fingerprint: string): ToolCode {
    return {
      ask: (subject, question) => this.#ask(fingerprint, subject, question),
      call: (subject, context) => this.#call(fingerprint, subject, context),
    };
  }

  close(): void {
    this.#warm.closeIdle();
  }

  #ask(fingerprint: string, subject: Subject, question: Question): Promise<unknown> {
    const request: Request = { type: 'ask', fingerprint, subject, question };
    return this.#questions(() => despiteCrashes(() => this.#warm.use((process) => inTime(process, request))));
  }

  /** A cancel ends the wait for a process, but not the wait for a call that has begun. */
  async #call(fingerprint: string, subject: Subject, context: ToolContext): Promise<ToolResult<unknown>> {
    let admit: () => void;
    const admitted = new Promise<void>((resolve) => (admit = resolve));
    const running = this.#calls(() => {
      context.signal.throwIfAborted();
      return this.#warm.use((process) => {
        admit();
        return callIn(process, { fingerprint, subject }, context);
      });
    });
    try {
      await unlessAborted(Promise.race([admitted, running]), context.signal);
      return await running;
    } catch (error) {
      throw error instanceof SubprocessEnded ? new ToolCrashed(error.message) : error;
    }
  }

  async #start(): Promise<Subprocess> {
    const { path, text, sources, hashes = {} } = this.version;
    if (Object.entries(hashes).some(([file, hash]) => hashOf(file) !== hash)) throw new Error(CHANGED);
    try {
      const { process, loaded } = await loadModule(
        { path, text, sources, compiled: this.#compiled },
        this.variables,
      );
      this.#compiled = loaded.compiled;
      return process;
    } catch (error) {
      throw new Error(`its module no longer loads: ${messageOf(error)}`, { cause: error });
    }
  }
}

/** Starts a process, and loads the module in it. */
export function loadModule(
  source: ModuleSource,
  variables: Variables,
): Promise<{ process: Subprocess; loaded: Loaded }> {
  return despiteCrashes(async () => {
    const started = new Subprocess(builtFile('service/tool-process.js'), processEnvironment(variables));
    try {
      return { process: started, loaded: await inTime<Loaded>(started, { type: 'load', source }) };
    } catch (error) {
      started.kill();
      throw error;
    }
  });
}

export function hashOf(path: string): string {
  try {
    return digest(readFileSync(path, 'utf8'));
  } catch {
    return 'missing';
  }
}

async function inTime<Value>(process: Subprocess, request: Request): Promise<Value> {
  const deadline = new AbortController();
  const timer = setTimeout(() => {
    deadline.abort(new Error(`it took more than ${ANSWER_MS / 1000} s`));
    process.kill();
  }, ANSWER_MS);
  try {
    return await unlessAborted(exchange<Value>(process, request), deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}

/** For work with no effects, whose process may have been killed from outside. */
async function despiteCrashes<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries += 1) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof SubprocessEnded)) throw error;
      if (tries === MOST_CRASHES) throw new Error(error.message, { cause: error });
    }
  }
}
