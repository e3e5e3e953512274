import { listWaits } from '../../agents/overview.js';
import type { SessionDetail, SessionView } from '../../contract/sessions.js';
import { NANOS } from '../../models/prices.js';
import { listHosts } from '../../store/hosts.js';
import { findJob } from '../../store/jobs.js';
import { fromJson } from '../../store/json.js';
import { metadataOfAll } from '../../store/metadata.js';
import { sumUsage } from '../../store/models.js';
import { costsOf, countChildren, countRequestsBelow, workUnderWay } from '../../store/session-trees.js';
import { agentTypeOf, ancestry, labelOf, type Session } from '../../store/sessions.js';
import type { Db } from '../../store/store.js';
import { currentTurns } from '../../store/turn-lookups.js';
import { findTurn } from '../../store/turns.js';
import { isoTime } from '../views.js';

type Background = NonNullable<SessionView['background']>;

export async function viewSessions(db: Db, sessions: Session[]): Promise<SessionView[]> {
  if (sessions.length === 0) return [];
  const ids = sessions.map(({ id }) => id);
  const turns = await currentTurns(db, ids);
  const below = await countChildren(db, ids);
  const agents = new Map(below.map(({ parentId, count }) => [parentId, count]));
  const hosts = new Map((await listHosts(db)).map((host) => [host.id, host.name]));
  const metadataOf = await metadataOfAll(db, sessions);
  const costs = new Map((await costsOf(db, ids)).map((row) => [row.sessionId, row]));
  const backgrounds = await backgroundsOf(db, sessions);
  const asked = new Map((await countRequestsBelow(db, ids)).map(({ rootId, count }) => [rootId, count]));
  const waits = await listWaits(
    db,
    [...turns.values()].filter(({ status }) => status === 'running').map(({ id }) => id),
  );
  return sessions.map((session) => {
    const turn = turns.get(session.id);
    const waitingFor = waits.get(turn?.id ?? '') ?? [];
    const outcome = turn?.status === 'queued' || turn?.status === 'running' ? undefined : turn?.status;
    const busy = waitingFor.length > 0 ? 'waiting' : 'running';
    const background = backgrounds.get(session.id);
    const resting = background ? 'background' : 'idle';
    return {
      id: session.id,
      title: fromJson(session.title),
      parent: session.parentId ?? undefined,
      label: fromJson(session.label),
      name: session.name ?? undefined,
      agentType: agentTypeOf(session),
      status: turn && !outcome ? busy : resting,
      background,
      waitingFor,
      approvalsBelow: asked.get(session.id),
      outcome,
      turn: turn?.id,
      host: hosts.get(session.host),
      workspace: session.workspace,
      cwd: session.cwd,
      mode: session.mode ?? undefined,
      model: session.model ?? undefined,
      metadata: metadataOf(session),
      agents: agents.get(session.id) ?? 0,
      ...viewCost(costs.get(session.id)),
      createdAt: isoTime(session.createdAt),
      lastActiveAt: isoTime(session.lastActiveAt),
    };
  });
}

function viewCost(
  sums: { nanos: number; requests: number; unpriced: number } | undefined,
): Pick<SessionView, 'cost' | 'costIsPartial'> {
  if (!sums) return {};
  return {
    cost: sums.requests > sums.unpriced ? sums.nanos / NANOS : undefined,
    costIsPartial: sums.unpriced > 0 || undefined,
  };
}

/** A root counts all of its tree. An agent counts its own tasks, and the agents directly below it. */
async function backgroundsOf(db: Db, sessions: Session[]): Promise<Map<string, Background>> {
  const { tasks, agents } = await workUnderWay(db, [...new Set(sessions.map(({ rootId }) => rootId))]);
  const counts = new Map<string, Background>();
  const count = (kind: keyof Background, ...holders: string[]): void => {
    for (const id of new Set(holders)) {
      const background = counts.get(id) ?? { tasks: 0, agents: 0 };
      counts.set(id, { ...background, [kind]: background[kind] + 1 });
    }
  };
  for (const { id, rootId } of tasks) count('tasks', id, rootId);
  for (const { parentId, rootId } of agents) count('agents', parentId ?? rootId, rootId);
  return counts;
}

export async function viewSession(db: Db, session: Session): Promise<SessionDetail> {
  const [view] = (await viewSessions(db, [session])) as [SessionView];
  const line = await ancestry(db, session);
  const jobs = await Promise.all(line.map(({ id }) => findJob(db, id)));
  const job = jobs.findLast(Boolean)?.id;
  const turn = view.turn === undefined ? undefined : await findTurn(db, view.turn);
  return {
    ...view,
    ancestors: line.slice(0, -1).map((above) => ({ id: above.id, label: labelOf(above) })),
    job,
    workflow: job === session.id ? job : (turn?.itemId ?? turn?.id),
    usage: { tokens: await tokensOf(db, session.id), cost: view.cost },
  };
}

async function tokensOf(db: Db, sessionId: string): Promise<number> {
  const sums = await sumUsage(db, sessionId);
  const tokens = [sums.inputTokens, sums.outputTokens, sums.cacheReadTokens, sums.cacheWriteTokens];
  return tokens.reduce<number>((all, count) => all + Number(count), 0);
}
