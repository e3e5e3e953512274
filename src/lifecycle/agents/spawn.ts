import { inheritSnapshot, type AgentType, type Snapshot } from '../../config/turn-settings.js';
import { InputError } from '../../errors/input-error.js';
import { workspaceIn } from '../../git/branch-worktree.js';
import { addDescendant, findAgent, recordWorktree } from '../../store/agents.js';
import { loadDocument, saveDocument } from '../../store/documents.js';
import { emit } from '../../store/events.js';
import { fromJson, toJson } from '../../store/json.js';
import { post } from '../../store/outbox.js';
import { needTree } from '../../store/scopes.js';
import { findSession, getSession, insertSession, type Session } from '../../store/sessions.js';
import type { Tx } from '../../store/store.js';
import type { WorktreesTable } from '../../store/tables/agents.js';
import type { AgentRecord } from '../../store/tables/sessions.js';
import type { TurnRequest } from '../../store/tables/turns.js';
import { teamsOf } from '../../store/teams.js';
import { getTurn, type Turn } from '../../store/turns.js';
import { startOf } from '../../text/clip.js';
import { derivedId } from '../../text/ids.js';
import { addTurn } from '../submit.js';

export interface Spawn {
  /** The same key gives the same agent. */
  key: string;
  /** The turn that starts it, and whose settings, flags and environment it gets. */
  parentTurn: string;
  /** The call whose workflow is to start it as a child. Without one, the outbox does. */
  parentCall?: string;
  type: AgentType;
  description: string;
  prompt: string;
  /** From `checkOutputSchema`. */
  outputSchema?: TurnRequest['outputSchema'];
  model: string;
  name?: string;
  reports: AgentRecord['reports'];
  /** Made when the agent begins. Without one, it works where its parent does. */
  worktree?: WorktreesTable;
  /** For an agent that is itself a hook, which would otherwise set itself off. */
  withoutHooks?: boolean;
  bulk?: boolean;
}

export interface AgentIds {
  session: string;
  turn: string;
}

export function agentIdsOf(key: string): AgentIds {
  return { session: derivedId('agent', key), turn: derivedId('t', `agent ${key}`) };
}

/**
 * Stores a sub-agent's session and its first turn, unless they exist.
 * @throws {InputError} if the name is taken, the tree is too deep, or the parent's turn has been cancelled.
 */
export async function spawnAgent(tx: Tx, spawn: Spawn): Promise<AgentIds> {
  // No other agent or team of the tree may take the name meanwhile.
  if (spawn.name !== undefined) needTree(tx);
  const ids = agentIdsOf(spawn.key);
  if (await findSession(tx.db, ids.session)) return ids;
  const turn = await getTurn(tx.db, spawn.parentTurn);
  const parent = await getSession(tx.db, turn.sessionId);
  if (turn.settings === null) throw new Error(`Turn ${turn.id} has not begun`);
  const settings = inheritSnapshot(await loadDocument(tx.db, turn.settings), spawn.type);
  const depth = (fromJson(parent.agent)?.depth ?? 0) + 1;
  await checkSpawn(tx, spawn, { parent, turn, settings, depth });

  const { type, name, model, reports, worktree, parentCall } = spawn;
  const label = `${name ?? type.name}: ${startOf(spawn.description.replace(/\s+/g, ' '), 100).toWellFormed()}`;
  const snapshot = await saveDocument(tx, spawn.withoutHooks ? { ...settings, hooks: [] } : settings);
  const isolated = worktree && workspaceIn(fromJson(worktree.plan));
  const worktreeId = worktree?.id ?? parent.worktreeId;
  if (worktree) await recordWorktree(tx, worktree);
  await insertSession(tx, {
    id: ids.session,
    rootId: parent.rootId,
    parentId: parent.id,
    label: toJson(label),
    name,
    agent: toJson({
      type: type.name,
      depth,
      placedIn: worktreeId ?? undefined,
      settings: snapshot,
      reports,
    }),
    host: parent.host,
    worktreeId,
    workspace: isolated ?? parent.workspace,
    cwd: isolated ?? parent.cwd,
    mode: type.mode ?? 'bubble',
    model,
    metadataId: turn.metadataId,
    createdAt: Date.now(),
  });
  await addDescendant(tx, turn, ids.session);
  const env = await loadDocument(tx.db, turn.environment);
  const request = inheritRequest(fromJson(turn.request), spawn);
  await addTurn(tx, {
    id: ids.turn,
    sessionId: ids.session,
    parentCall,
    env,
    request,
    calls: [],
    isNewSession: true,
  });
  if (parentCall === undefined)
    await post(tx, parent.host, {
      action: 'start',
      workflow: 'turn',
      id: ids.turn,
      bulk: spawn.bulk,
    });
  const background = reports === 'note';
  await emit(tx, { session: parent, turn }, { type: 'agent.started', agent: ids.session, label, background });
  return ids;
}

async function checkSpawn(
  { db }: Tx,
  { name, withoutHooks }: Spawn,
  { parent, turn, settings, depth }: { parent: Session; turn: Turn; settings: Snapshot; depth: number },
): Promise<void> {
  // In the transaction that makes the child, so that a cancellation either stops it here or finds it.
  if (turn.cancelReason !== null) throw new InputError('No agent was started: the turn has been cancelled.');
  const { maxAgentDepth } = settings.options;
  // A hook's agent is exempt from the limit on depth, or the hook would fail for the deepest sub-agent.
  if (depth > maxAgentDepth && !withoutHooks) {
    throw new InputError(
      `Agents may nest ${maxAgentDepth} deep (maxAgentDepth), and no deeper. Do the work yourself.`,
    );
  }
  if (name === undefined) return;
  const namesake = await findAgent(db, parent.rootId, name);
  if (namesake) throw new InputError(`The name ${name} is taken, by ${namesake.id}. Choose another.`);
  if ((await teamsOf(db, parent.rootId)).some((team) => team.name === name))
    throw new InputError(`The name ${name} is taken, by a team. Choose another.`);
}

/** The limits of the turns above are not copied: they count this agent's spending as their own. */
function inheritRequest(parent: TurnRequest, { prompt, outputSchema, model, type }: Spawn): TurnRequest {
  const { flags, fallbackModel, thinking, effort, keepGoing, job, script, env } = parent;
  const limits = { maxSteps: type.maxSteps };
  return {
    prompt,
    outputSchema,
    model,
    clientTools: parent.clientTools,
    flags: { ...flags, mode: undefined },
    limits,
    fallbackModel,
    thinking,
    effort: type.effort ?? effort,
    keepGoing,
    job,
    script,
    env,
  };
}
