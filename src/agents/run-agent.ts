// The Agent tool's work. It is called again after every wake and every crash, and finds its agent by the call's key.
import { checkOutputSchema } from '../catalog/output/schema.js';
import { effortSchema } from '../config/options/models.js';
import type { AgentType } from '../config/turn-settings.js';
import { awaitEnd } from '../lifecycle/agents/await-end.js';
import { reportOf } from '../lifecycle/agents/report.js';
import { agentIdsOf, spawnAgent } from '../lifecycle/agents/spawn.js';
import { planWorktree, tidyLeftovers, tidyWorktree } from '../lifecycle/agents/worktrees.js';
import { turnTopic } from '../lifecycle/finish.js';
import { loadTurnScopeById } from '../pipeline/load-scope.js';
import { modelBeside } from '../runtime/models.js';
import type { Service } from '../runtime/service.js';
import { getSession } from '../store/sessions.js';
import { findTurn, getTurn, isOpen } from '../store/turns.js';
import type { AgentInput, AgentReport } from '../tools/builtin/agent.js';
import type { ToolContext } from '../tools/context.js';
import { Wait } from '../tools/tool.js';

/** How long a cancelled call waits for its agent to stop, to say what became of the worktree. */
const STOP_WAIT_MS = 10_000;

export async function runAgent(
  service: Service,
  input: AgentInput,
  type: AgentType,
  context: ToolContext,
): Promise<AgentReport> {
  const { db } = service.store;
  const ids = agentIdsOf(context.idempotencyKey);
  const found = await findTurn(db, ids.turn);
  if (!found) await startAgent(service, input, type, context);
  if (input.run_in_background) return { agentId: ids.session, status: 'running', text: '' };

  const mustStop = input.isolation && context.signal.aborted;
  if (mustStop) await awaitEnd(service.store, ids.turn, { timeoutMs: STOP_WAIT_MS });
  const turn = found && !mustStop ? found : await getTurn(db, ids.turn);
  if (isOpen(turn)) throw new Wait({ topic: turnTopic(turn.id) });
  const agent = await getSession(db, ids.session);
  if (input.isolation && agent.worktreeId !== null) await tidyWorktree(service, agent.worktreeId);
  return reportOf(db, agent, turn);
}

async function startAgent(
  service: Service,
  input: AgentInput,
  type: AgentType,
  context: ToolContext,
): Promise<void> {
  const { idempotencyKey: key, caller } = context;
  const outputSchema = input.schema && checkOutputSchema(input.schema);
  const scope = await loadTurnScopeById(service, caller.turn);
  const parent = scope.session;
  const model = modelBeside(service, scope, input.model, type.model);
  const wish = { seed: key, label: 'agent', workspace: parent.workspace, madeFor: 'agent' } as const;
  if (input.isolation) await tidyLeftovers(service);
  const worktree = input.isolation && (await planWorktree(service, wish));
  const { description, prompt, name } = input;
  const reports = input.run_in_background ? 'note' : 'result';
  await service.store.write(
    (tx) =>
      spawnAgent(tx, {
        key,
        parentTurn: caller.turn,
        parentCall: key,
        type: { ...type, effort: effortSchema.safeParse(input.effort).data ?? type.effort },
        description,
        prompt,
        outputSchema,
        name,
        model,
        reports,
        worktree,
      }),
    { session: parent.id },
  );
}
