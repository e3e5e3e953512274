import { checkOutputSchema } from '../../catalog/output/schema.js';
import { effortSchema } from '../../config/options/models.js';
import type { AgentType } from '../../config/turn-settings.js';
import { findType, generalPurpose, typesOf } from '../../definitions/agents/builtin-types.js';
import { InputError } from '../../errors/input-error.js';
import { spawnAgent, type AgentIds } from '../../lifecycle/agents/spawn.js';
import { planWorktree } from '../../lifecycle/agents/worktrees.js';
import { modelBeside } from '../../runtime/models.js';
import type { TurnScope } from '../../runtime/scope.js';
import type { Service } from '../../runtime/service.js';
import type { Tx } from '../../store/store.js';
import { requireAgentType } from '../rules.js';
import type { CallInput } from '../runner/protocol.js';

export interface Placing {
  /** The same key gives the same turn. */
  key: string;
  label: string;
}

/** Stores the turn that does a call's work. */
export type Launch = (tx: Tx) => Promise<AgentIds>;

/** The run has no model at all, so no agent could start. */
export class NoModelError extends Error {}

/** @throws {InputError} if the script has asked for something that cannot be. */
export async function planAgent(
  service: Service,
  scope: TurnScope,
  input: Extract<CallInput, { kind: 'agent' }>,
  { key, label }: Placing,
): Promise<Launch> {
  const type = typeOf(scope, input.agentType);
  requireAgentType(scope.settings, type.name);
  const model = modelOf(service, scope, [input.model === 'inherit' ? undefined : input.model, type.model]);
  const outputSchema = input.schema && checkOutputSchema(input.schema);
  const isolation = input.isolation ?? type.isolation;
  if (isolation !== undefined && isolation !== 'worktree')
    throw new InputError(`An agent's isolation can only be "worktree", not ${JSON.stringify(isolation)}.`);
  const wish = { seed: key, label: 'agent', workspace: scope.session.workspace, madeFor: 'agent' } as const;
  const worktree = isolation && (await planWorktree(service, wish));
  return (tx) =>
    spawnAgent(tx, {
      key,
      parentTurn: scope.turn.id,
      type: { ...type, effort: effortSchema.safeParse(input.effort).data ?? type.effort },
      description: label,
      prompt: input.prompt,
      model,
      reports: 'silent',
      worktree,
      outputSchema,
      bulk: true,
    });
}

function typeOf({ settings }: TurnScope, name: string | undefined): AgentType {
  const types = typesOf(settings);
  const type = findType(types, name || generalPurpose.name);
  if (type) return type;
  const known = types.map((one) => one.name).join(', ');
  throw new InputError(
    `There is no agent type ${JSON.stringify(name?.slice(0, 100))}. The types are: ${known}.`,
  );
}

function modelOf(service: Service, scope: TurnScope, wishes: (string | undefined)[]): string {
  try {
    return modelBeside(service, scope, ...wishes);
  } catch (error) {
    const hasNone = error instanceof InputError && scope.request.model === undefined;
    throw hasNone ? new NoModelError(error.message) : error;
  }
}
