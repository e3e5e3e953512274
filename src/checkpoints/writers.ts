// Which calls and hooks are checkpointed, and where.
import { relative } from 'node:path';
import { findRepository, isInside, realPath } from '../config/project.js';
import { gitName } from '../git/names.js';
import type { JudgedTool } from '../permissions/judged-tool.js';
import type { CallScope, TurnScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { problemsOfTurn } from '../store/checkpoints.js';
import { getSession } from '../store/sessions.js';
import type { Omission } from '../store/tables/checkpoints.js';
import type { Prepared } from '../tools/prepared.js';
import { currentTurn, recordCheckpoint, type Site } from './record.js';

/** If `work` throws, its stage is tried again, so the checkpoint stays open for that attempt. */
export async function checkpointCall<Result>(
  service: Service,
  scope: CallScope,
  prepared: Prepared,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  const site = mayWrite(prepared) ? await siteOf(service, scope) : undefined;
  if (!site) return work();
  const { key } = scope.call;
  const { names, omissions } = foresee(site.root, prepared);
  await recordCheckpoint(service, site, { starts: { kind: 'call', key, names }, omissions, signal });
  const result = await work();
  await recordCheckpoint(service, site, { stops: key });
  return result;
}

/** Hooks often format what a turn wrote. In a turn that has written nothing they take no checkpoint. */
export async function checkpointHooks<Result>(
  service: Service,
  scope: TurnScope,
  key: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const { db } = service.store;
  const site = await siteOf(service, scope);
  const position = site && (await currentTurn(db, site)).position;
  if (!site || !position || (await problemsOfTurn(db, site.sessionId, position)).length === 0) return work();
  await recordCheckpoint(service, site, { starts: { kind: 'hooks', key } });
  const result = await work();
  await recordCheckpoint(service, site, { stops: key });
  return result;
}

export function mayWrite({ tool, input }: Prepared): boolean {
  return tool.source?.kind === 'built-in' ? writesFiles(tool, input) : !tool.isReadOnly(input);
}

/** For a built-in tool, which declares each file and command. */
export function writesFiles(tool: JudgedTool, input: unknown): boolean {
  return (
    !tool.isReadOnly(input) && tool.access(input).some(({ kind }) => kind === 'write' || kind === 'command')
  );
}

/** Jobs have git for this. A sub-agent in a worktree of its own does not touch its session's files. */
async function siteOf({ store }: Service, scope: TurnScope): Promise<Site | undefined> {
  const { session, request, turn, settings, place } = scope;
  if (request.prompt === undefined || settings.options.checkpoints === false) return undefined;
  if (request.job !== undefined || request.script !== undefined || turn.itemId !== null) return undefined;
  const rootOf = (folder: string): string | undefined =>
    findRepository(realPath(folder), realPath(place.userHome))?.checkout;
  const root = rootOf(session.workspace);
  if (root === undefined) return undefined;
  const top = session.parentId === null ? session : await getSession(store.db, session.rootId);
  return top === session || rootOf(top.workspace) === root ? { sessionId: top.id, root } : undefined;
}

function foresee(root: string, { tool, input }: Prepared): { names?: string[]; omissions: Omission[] } {
  if (tool.source?.kind !== 'built-in') return { omissions: [{ kind: 'tool', name: tool.name }] };
  const accesses = tool.access(input);
  if (accesses.some(({ kind }) => kind === 'command'))
    return { omissions: [{ kind: 'command', name: tool.name }] };
  const paths = accesses.flatMap((access) => (access.kind === 'write' ? realPath(access.path) : []));
  const isCovered = (path: string): boolean =>
    path !== root && isInside(path, root) && !relative(root, path).split('/').includes('.git');
  return {
    names: paths.filter(isCovered).map((path) => gitName(relative(root, path))),
    omissions: paths.filter((path) => !isCovered(path)).map((name) => ({ kind: 'outside', name })),
  };
}
