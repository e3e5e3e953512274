// One call that runs before it is in the store. Until it is adopted, all that it produces stays in this object.
import { rm } from 'node:fs/promises';
import type { LimitFunction } from 'p-limit';
import { MachineryError } from '../../errors/machinery-error.js';
import type { ToolUseBlock } from '../../models/messages.js';
import { releaseSpool, stopCommand } from '../../processes/command.js';
import type { TurnScope } from '../../runtime/scope.js';
import type { Service } from '../../runtime/service.js';
import type { Call } from '../../store/calls.js';
import type { Attempt } from '../../store/journal.js';
import { toJson } from '../../store/json.js';
import type { Execution } from '../../store/tables/calls.js';
import { newId } from '../../text/ids.js';
import type { ToolContext } from '../../tools/context.js';
import type { Prepared } from '../../tools/prepared.js';
import { Wait } from '../../tools/tool.js';
import { toolContext } from '../context.js';
import { execute } from '../execute.js';
import { restoreReferences } from '../references.js';

const UNJOURNALED: Attempt = {
  isRetry: false,
  begunBeforeReboot: false,
  intent: undefined,
  recordIntent: () => Promise.reject(new MachineryError('A call that starts early has no journal')),
};

/** Beyond the time at which it would move to the background, how long a command may outlive a killed worker. */
const ORPHAN_MS = 60_000;

export class EarlyRun {
  readonly #stop = new AbortController();
  readonly #updates: unknown[] = [];
  #report = (update: unknown): void => void this.#updates.push(update);
  /** Undefined if the call must be made in the ordinary way. */
  readonly #ended: Promise<Execution | undefined>;

  constructor(
    private readonly service: Service,
    scope: TurnScope,
    readonly call: ToolUseBlock & { position: number },
    prepared: Prepared,
    limit: LimitFunction,
  ) {
    this.#ended = limit(() => this.#run(scope, prepared)).catch((error: unknown) => {
      service.log.debug({ err: error, turn: scope.turn.id }, 'a call could not start early');
      return undefined;
    });
  }

  /** From here on it reports to, and is cancelled with, the real call. */
  adopt(context: ToolContext): Promise<Execution | undefined> {
    const { signal } = context;
    const cancel = (): void => this.#stop.abort(signal.reason);
    this.#report = (update) => context.progress(update);
    for (const update of this.#updates.splice(0)) this.#report(update);
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    return this.#ended.finally(() => signal.removeEventListener('abort', cancel));
  }

  discard(): void {
    this.#stop.abort(new Error('its response was discarded'));
    this.#ended
      .then((ended) => ended?.overflow && rm(ended.overflow.path, { force: true }))
      .catch((error: unknown) => this.service.log.warn({ err: error }, 'early output was not removed'));
  }

  async #run(scope: TurnScope, prepared: Prepared): Promise<Execution | undefined> {
    const { signal } = this.#stop;
    if (signal.aborted) return undefined;
    const call = unstoredCall(scope, this.call);
    const run = { prepared, permit: {}, attempt: UNJOURNALED, signal };
    const context = toolContext(this.service, { ...scope, call }, run);
    await restoreReferences(this.service.store.db, scope, prepared.tool.access(prepared.input));
    try {
      const ended = await execute(prepared, {
        ...withoutTasks(context),
        progress: (update) => this.#report(update),
      });
      return ended instanceof Wait ? undefined : ended;
    } finally {
      if (prepared.tool.recovery === 'reattach') await releaseSpool(context.commands.spool);
    }
  }
}

function unstoredCall({ turn }: TurnScope, { id, name, input, position }: EarlyRun['call']): Call {
  return {
    // A key of its own gives it a spool and saved output that the call of another response can never find.
    key: `${turn.id}.${turn.step}.${position}.${newId('early')}`,
    turnId: turn.id,
    step: turn.step,
    position,
    status: 'executing',
    id: toJson(id),
    name: toJson(name),
    input: toJson({ input }),
    cancelReason: null,
    waitsFor: null,
    hooked: null,
    permit: null,
    effects: null,
    execution: null,
    result: null,
    summary: null,
    createdAt: Date.now(),
    decidedAt: null,
    startedAt: null,
    finishedAt: null,
    retriedAt: null,
    backoff: null,
    awaitsWorkerSince: null,
  };
}

/** A task belongs to a stored call. A command that runs long enough to become one is made again by that call. */
function withoutTasks(context: ToolContext): ToolContext {
  const { options, task, commands } = context;
  const taskLifetimeMs = Math.min(options.taskLifetimeMs, options.backgroundAfterMs + ORPHAN_MS);
  const start = async (): Promise<never> => {
    await stopCommand(commands.spool);
    throw new MachineryError('A call that starts early cannot become a task');
  };
  return { ...context, options: { ...options, taskLifetimeMs }, task: { ...task, start } };
}
