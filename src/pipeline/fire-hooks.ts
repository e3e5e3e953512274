// Gives the hook runner what it needs of the store: a journal, the event log and a transcript file.
import { join } from 'node:path';
import { meteredComplete } from '../budgets/side-requests.js';
import { hookCalls } from '../catalog/mcp/access.js';
import { checkpointHooks } from '../checkpoints/writers.js';
import type { HookEntry } from '../config/settings.js';
import type { HookOutcome, HookRun } from '../hooks/contract.js';
import type { HookEventFields } from '../hooks/input.js';
import { runHooks } from '../hooks/run-hooks.js';
import { releaseSpool } from '../processes/command.js';
import { modelBeside } from '../runtime/models.js';
import { envFileOf, spoolOf } from '../runtime/paths.js';
import type { TurnScope } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { finishBeforeExit } from '../runtime/unfinished.js';
import { emit } from '../store/events.js';
import { journaled } from '../store/journal.js';
import { agentTypeOf } from '../store/sessions.js';
import type { EventBody } from '../store/tables/events.js';
import { hookAgents } from './hook-agent.js';
import { writeTranscriptFile } from './transcript-file.js';

export interface Firing {
  /** What the event is about: a call's key, or a turn's id and version. One event fires once for each. */
  subject: string;
  hooks: readonly HookEntry[];
  input: HookEventFields;
  signal: AbortSignal;
}

/** What their commands write is part of the turn's work. */
const CLOSING_EVENTS = new Set(['PostToolBatch', 'Stop', 'SubagentStop']);

/** Runs the hooks once. A retry gets the recorded outcome, or attaches to the commands that still run. */
export function fireHooks(runtime: Runtime, scope: TurnScope, firing: Firing): Promise<HookOutcome> {
  const event = firing.input.hook_event_name;
  const fire = (): Promise<HookOutcome> => fireOnce(runtime, scope, firing);
  if (!CLOSING_EVENTS.has(event) || !firing.hooks.some(({ handler }) => handler.type === 'command'))
    return fire();
  return checkpointHooks(runtime, scope, `${firing.subject}.${event}`, fire);
}

async function fireOnce(runtime: Runtime, scope: TurnScope, firing: Firing): Promise<HookOutcome> {
  if (firing.hooks.length === 0) return { context: [], notices: [] };
  const { store } = runtime;
  const { session, settings } = scope;
  const key = `${firing.subject}.${firing.input.hook_event_name}`;
  const spool = spoolOf(runtime, key);
  const call = 'tool_use_id' in firing.input ? firing.input.tool_use_id : undefined;
  const log = (event: EventBody): Promise<void> =>
    store.write((tx) => emit(tx, scope, event), { session: session.id });
  const ended: HookRun[] = [];

  const outcome = await journaled(
    store,
    { key, scope: { session: session.id } },
    async ({ begunBeforeReboot }) => {
      const common = {
        session_id: session.rootId,
        transcript_path: await writeTranscriptFile(store.db, scope),
        cwd: session.cwd,
        permission_mode: scope.mode,
        ...(session.parentId !== null && { agent_id: session.id, agent_type: agentTypeOf(session) }),
      };
      const result = await runHooks(
        firing.hooks,
        { ...common, ...firing.input },
        {
          spool,
          begunBeforeReboot,
          env: scope.env,
          projectRoot: settings.projectRoot,
          workspace: session.workspace,
          envFile: envFileOf(scope),
          options: settings.options,
          signal: firing.signal,
          complete: meteredComplete(runtime, scope),
          chooseModel: (wish) => modelBeside(runtime, scope, wish),
          runAgent: hookAgents(runtime, scope, {
            key,
            event: firing.input.hook_event_name,
            signal: firing.signal,
          }),
          callMcpTool: hookCalls(runtime, scope),
          once: <T>(name: string, work: () => Promise<T>) => {
            // An agent outlives the worker, so a retry can wait for the same one.
            const outlives = name.startsWith('agent-');
            const running = journaled<T | 'interrupted'>(
              store,
              { key: `${key}.${name}`, scope: { session: session.id } },
              async ({ isRetry }) => (isRetry && !outlives ? 'interrupted' : work()),
            );
            return outlives ? running : finishBeforeExit(running);
          },
          report(hook) {
            if (hook.status !== 'started') ended.push(hook);
            log({ type: 'hook.ran', call, hook }).catch((err: unknown) =>
              runtime.log.warn({ err, hook }, 'hook not logged'),
            );
          },
        },
      );
      for (const text of result.notices) await log({ type: 'notice', text });
      return result;
    },
  );
  // A hook's input may hold what another hook has redacted.
  await Promise.all(ended.map((hook) => releaseSpool(join(spool, hook.key))));
  return outcome;
}
