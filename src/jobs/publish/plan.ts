// The first step of publishing: look at the job's branch, the remote and the forge, and draft the parts.
import { InputError } from '../../errors/input-error.js';
import { isAncestor, resolveAll } from '../../git/refs.js';
import { dependencyEdges } from '../../store/dependencies.js';
import { countItems, itemsWith } from '../../store/items.js';
import { fromJson } from '../../store/json.js';
import { partsOf, type Part } from '../../store/parts.js';
import type { ItemStatus } from '../../store/tables/items.js';
import type { ChangeId } from '../../store/tables/parts.js';
import { countOf } from '../../text/count.js';
import { fetchBranch, startOfBranch } from '../git/index.js';
import { branchRefs } from '../git/refs.js';
import { countFiles, listChanges, type Change } from './changes.js';
import { reach } from './destination.js';
import { groupFiles } from './groups.js';
import type { Draft, Progress } from './progress.js';
import type { Publisher } from './publisher.js';
import { holds } from './replay.js';
import { findUnits, split } from './split.js';
import { isAt, isStanding, survey } from './survey.js';

/** A slip in `--max-files` should not flood a forge. */
const MOST_PARTS = 500;

export interface Plan {
  progress: Progress;
  /** The job's parts as they are now, which the store does not know yet. */
  parts: Part[];
}

/** It stores and pushes nothing. @throws {InputError} */
export async function plan(publisher: Publisher): Promise<Plan> {
  const { store, scope, options, place } = publisher;
  const { jobBase, all } = await readBranch(publisher);
  const stored = await partsOf(store.db, scope.job.id);
  const reached = await reach(publisher, jobBase, stored.find(isStanding));
  const { destination, targetHead } = reached;
  const parts: Part[] = [];
  for (const part of stored) parts.push(await survey(publisher, reached, part));

  const here = parts.filter((part) => isAt(part, destination));
  const merged = await findMerged(publisher, all, { parts, here }, targetHead);
  const edges = await dependencyEdges(store.db, scope.job.id);
  const links = edges.map(({ position, needs }) => [position, needs] as const);
  const onTarget = new Set(
    findUnits(all, links)
      .filter((unit) => unit.some((change) => merged.has(change)))
      .flat(),
  );
  const units = findUnits(
    all.filter((change) => !merged.has(change)),
    links,
  );
  const { open, notes } = withoutClosed(units, here);
  notes.push(...(await describeMissing(publisher)));

  const files = open.flat().flatMap((change) => change.files);
  const grouping = await groupFiles(place, files, {
    ...options,
    base: jobBase,
    forge: destination.forge?.kind,
  });
  const shares = split({
    units: open,
    changes: all,
    standing: parts.filter(isStanding).map((part) => ({
      name: fromJson(part.name),
      groups: fromJson(part.record).groups,
      keys: keysOf(part),
    })),
    taken: parts.flatMap((part) => (part.state === 'unpublished' ? [] : fromJson(part.name))),
    groupsOf: grouping.groupsOf,
    maxFiles: options.maxFiles,
  });
  if (shares.length > MOST_PARTS)
    throw new InputError(
      `That makes ${shares.length} parts, and the limit is ${MOST_PARTS}. Raise --max-files, or split another way.`,
    );

  const orders = new Map(all.map((change, order) => [change, order]));
  const records = new Map(
    parts.filter(isStanding).map((part) => [fromJson(part.name), fromJson(part.record)]),
  );
  const drafts = shares.map(({ name, groups, changes }): Draft => {
    const { contents, joins = [] } = records.get(name) ?? {};
    const wasOnTarget = contents !== undefined && contents.base !== contents.jobBase;
    return {
      name,
      groups,
      changes: changes.map((change) => {
        const { key, content, commit, item, subject } = change;
        return {
          key,
          content,
          commit,
          item,
          order: orders.get(change) ?? 0,
          ...(item === undefined && { subject }),
        };
      }),
      files: countFiles(changes),
      isOnTarget: merged.size > 0 && (wasOnTarget || changes.some((change) => onTarget.has(change))),
      joins,
      notes: [],
      stage: 'new',
    };
  });
  const prefix = publisher.branchOf('');
  const heads = Object.fromEntries([...reached.heads].filter(([branch]) => branch.startsWith(prefix)));
  notes.push(...grouping.notes);
  if (!destination.forge && options.with === undefined)
    notes.push('No pull request is opened without a forge or --with: the branches are only pushed.');
  const hasMerged = merged.size > 0;
  return { parts, progress: { destination, jobBase, targetHead, hasMerged, heads, drafts, notes } };
}

/** What is in a part that a person closed is not offered again, and neither is anything new that needs it. */
function withoutClosed(units: Change[][], parts: Part[]): { open: Change[][]; notes: string[] } {
  const standing = new Set(parts.filter(isStanding).flatMap(keysOf));
  const closed = new Map(
    parts.flatMap((part) =>
      part.state === 'closed' ? keysOf(part).map((key) => [key, fromJson(part.name)]) : [],
    ),
  );
  const held = new Map<string, number>();
  const open = units.map((unit) => {
    const name = unit.map(({ key }) => !standing.has(key) && closed.get(key)).find(Boolean);
    if (!name) return unit;
    const added = unit.filter(({ key }) => !standing.has(key) && !closed.has(key));
    if (added.length > 0) held.set(name, (held.get(name) ?? 0) + added.length);
    return unit.filter(({ key }) => standing.has(key));
  });
  const notes = [...held].map(
    ([name, count]) =>
      `In no part: ${countOf(count, 'change')} that cannot do without ${name}, which a person closed.`,
  );
  return { open: open.filter(({ length }) => length > 0), notes };
}

function keysOf(part: Part): string[] {
  return fromJson(part.record).contents?.changes.map(({ key }) => key) ?? [];
}

async function readBranch({ store, scope, place }: Publisher): Promise<{ jobBase: string; all: Change[] }> {
  const { repo } = scope.worktree;
  if (scope.clone) await fetchBranch(scope.clone);
  const refs = branchRefs(repo);
  const [head, tip] = await resolveAll(place, [refs.branch, refs.tip]);
  if (!head)
    throw new InputError(
      `The job's branch ${repo.branch} no longer exists.${tip ? ` Restore it: git branch ${repo.branch} ${tip}` : ''}`,
    );
  // Its commits could no longer be told from a person's, and the items' checks would be left out.
  if (tip && !(await isAncestor(place, tip, head)))
    throw new InputError(
      `The branch ${repo.branch} was rewritten, and no longer holds the job's commits. Put it back at ${tip}, and add yours on top.`,
    );
  const jobBase = await startOfBranch(repo);
  const landed = await itemsWith(store.db, scope.job.id, ['succeeded']);
  const positions = new Map(
    landed.flatMap(({ position, state }) =>
      position > 0 ? [[fromJson(state).commit ?? '', position] as const] : [],
    ),
  );
  return { jobBase, all: await listChanges(place, { base: jobBase, head }, positions) };
}

/** The changes that the target has: those of merged parts, unless they have been redone, and merges of the target. */
async function findMerged(
  { place }: Publisher,
  all: Change[],
  { parts, here }: { parts: Part[]; here: Part[] },
  head: string,
): Promise<Set<Change>> {
  const idsIn = (some: Part[]): ChangeId[] =>
    some.flatMap((part) => (part.state === 'merged' ? (fromJson(part.record).contents?.changes ?? []) : []));
  const keys = new Set(idsIn(parts).map(({ key }) => key));
  const exact = new Set(idsIn(here).map(({ key, content }) => `${key} ${content}`));
  const merged = new Set<Change>();
  for (const change of all) {
    const { key, content, commit, merges } = change;
    const isThere =
      exact.has(`${key} ${content}`) ||
      (keys.has(key) && (await holds(place, { head, from: `${commit}^`, to: commit }))) ||
      (merges.length === 1 && (await isAncestor(place, merges[0]!, head)));
    if (isThere) merged.add(change);
  }
  return merged;
}

async function describeMissing({ store: { db }, scope: { job } }: Publisher): Promise<string[]> {
  const count = (status: ItemStatus): Promise<number> => countItems(db, job.id, status);
  const [failed, reverted] = [await count('failed'), await count('reverted')];
  const left = job.total - (await count('succeeded')) - (await count('unchanged')) - failed - reverted;
  const missing = [
    failed > 0 && `${countOf(failed, 'item')} that failed`,
    reverted > 0 && countOf(reverted, 'reverted item'),
    left > 0 && `${countOf(left, 'item')} yet to land`,
  ].filter(Boolean);
  return missing.length > 0 ? [`In no part: ${missing.join(', ')}. See: holdfast job report ${job.id}`] : [];
}
