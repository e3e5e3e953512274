// Items that make the same set of edits are a pattern. The rest are outliers.
import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { JobPatterns, Outlier, Pattern } from '../../contract/job-patterns.js';
import { plural } from '../../text/clip.js';
import { digest } from '../../text/ids.js';
import { describeEdit, type Member } from './describe.js';
import type { Change, Edit } from './edits.js';
import { shapesOf, type Shape } from './shapes.js';

const MOST_PATTERNS = 50;
/** A pattern shows every edit that it has, so an item with more kinds than this is an outlier. */
const MOST_SHAPES = 20;
/** A few kinds of edit give a great many sets. Past this many, those that add no rare edit are shown as one. */
const HANDFUL = 8;
const COMMON_SHARE = 0.01;
const OUTLIERS_WITH_EXAMPLE = 200;

export interface ChangedItem {
  position: number;
  key: string;
  change: Change;
  /** Differs for any two changes that differ. */
  digest: string;
}

interface Group {
  shapes: Shape[];
  members: Member[];
  mixed?: true;
}

export async function groupChanges(items: readonly ChangedItem[]): Promise<JobPatterns> {
  const compared = items.filter(({ change }) => change.edits);
  const shapes = await shapesOf(compared.map(({ change }) => change.edits ?? []));
  const members = compared.map((item): Member => {
    const edits = new Map<Shape, Edit[]>();
    for (const edit of item.change.edits ?? []) {
      const shape = shapes.get(edit)!;
      if (!edits.has(shape)) edits.set(shape, []);
      edits.get(shape)?.push(edit);
    }
    return { position: item.position, key: item.key, digest: item.digest, edits };
  });
  const uses = new Map<Shape, number>();
  for (const { edits } of members)
    for (const shape of edits.keys()) uses.set(shape, (uses.get(shape) ?? 0) + 1);

  const groups = chooseGroups(members, uses);
  const patterns: Pattern[] = [];
  for (const group of groups) {
    await letOthersRun();
    patterns.push(viewPattern(group));
  }
  const grouped = new Set(groups.flatMap((group) => group.members));
  const unread = items.flatMap(({ position, key, change: { whyNot } }) =>
    whyNot === undefined ? [] : { position, key, note: whyNot },
  );
  const rest = members.filter((member) => !grouped.has(member));
  return { items: items.length, patterns, outliers: [...unread, ...viewOutliers(rest, groups, uses)] };
}

function chooseGroups(members: Member[], uses: Map<Shape, number>): Group[] {
  const byUse = (a: Shape, b: Shape): number => uses.get(b)! - uses.get(a)! || (a.id < b.id ? -1 : 1);
  const bySize = (a: Group, b: Group): number => b.members.length - a.members.length;
  const sets = new Map<string, Group>();
  for (const member of members.filter(({ edits }) => edits.size <= MOST_SHAPES)) {
    const shapes = [...member.edits.keys()].sort(byUse);
    const key = shapes.map(({ id }) => id).join();
    const group = sets.get(key) ?? { shapes, members: [] };
    sets.set(key, group);
    group.members.push(member);
  }
  let groups = [...sets.values()].sort(bySize);

  const often = [...uses].filter(([, count]) => count >= Math.max(3, members.length * COMMON_SHARE));
  const common = new Set(
    often
      .map(([shape]) => shape)
      .sort(byUse)
      .slice(0, MOST_SHAPES),
  );
  const blends = groups.filter(({ shapes }) => shapes.every((shape) => common.has(shape)));
  if (blends.length > HANDFUL) {
    const small = new Set(blends.filter((group, at) => at >= HANDFUL - 1 || group.members.length === 1));
    const mixed: Group = {
      mixed: true,
      shapes: [...new Set([...small].flatMap(({ shapes }) => shapes))].sort(byUse),
      members: [...small].flatMap((group) => group.members).sort((a, b) => a.position - b.position),
    };
    groups = [...groups.filter((group) => !small.has(group)), mixed].sort(bySize);
  }
  return groups.filter((group) => group.members.length > 1).slice(0, MOST_PATTERNS);
}

function viewPattern({ shapes, members, mixed }: Group): Pattern {
  const ids = shapes.map(({ id }) => id).sort();
  return {
    id: digest(members.map((member) => `${member.position} ${member.digest}`).join()).slice(0, 8),
    shape: mixed ? 'mixed' : digest(ids.join()).slice(0, 8),
    mixed,
    edits: shapes.map((shape) => describeEdit(shape, members)),
    items: members.map(({ position, key }) => ({ position, key })),
  };
}

function viewOutliers(members: Member[], groups: Group[], uses: Map<Shape, number>): Outlier[] {
  const known = new Set(groups.flatMap(({ shapes }) => shapes));
  return members
    .map((member) => {
      const shapes = [...member.edits.keys()];
      const rarest = shapes.reduce((one, other) => (uses.get(other)! < uses.get(one)! ? other : one));
      return { member, rarest, novel: shapes.filter((shape) => !known.has(shape)).length };
    })
    .sort((a, b) => uses.get(a.rarest)! - uses.get(b.rarest)! || b.novel - a.novel)
    .map(({ member, rarest }, at) => ({
      position: member.position,
      key: member.key,
      note: compareWithNearest(member, groups),
      example: at < OUTLIERS_WITH_EXAMPLE ? member.edits.get(rarest)?.[0]?.example : undefined,
    }));
}

function compareWithNearest({ edits }: Member, groups: Group[]): string {
  const [nearest] = groups
    .map(({ shapes, mixed }, at) => {
      const shared = shapes.filter((shape) => edits.has(shape)).length;
      return { number: at + 1, shared, more: edits.size - shared, fewer: mixed ? 0 : shapes.length - shared };
    })
    .filter(({ shared }) => shared > 0)
    .sort((a, b) => a.more + a.fewer - b.more - b.fewer);
  if (!nearest) return 'It shares no edit with a pattern.';
  const { number, more, fewer } = nearest;
  const differences = [
    more > 0 && `with ${plural(more, 'other edit')}`,
    fewer > 0 && `without ${fewer} of its edits`,
  ];
  return `Like pattern ${number}, but ${differences.filter(Boolean).join(' and ')}.`;
}
