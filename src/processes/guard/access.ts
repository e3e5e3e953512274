// Divides a plan into what one kind of guard has the kernel hold, and what is left to a seal.
import { existsSync } from 'node:fs';
import { isInside, realPath, resolvingOnce } from '../../config/project.js';
import type { Watched } from '../../config/seals.js';
import type { Access, AccessList, GuardPlan, Protected } from './plan.js';

export type GuardKind = 'bubblewrap' | 'landlock' | 'seatbelt';

interface Division {
  list: AccessList;
  watched: Watched[];
}

export function divide(plan: GuardPlan, kind: GuardKind | undefined): Division {
  return resolvingOnce(() => divideFor(plan, kind));
}

function divideFor(plan: GuardPlan, kind: GuardKind | undefined): Division {
  // Seatbelt judges names. The others need something that exists.
  const canName = (path: string): boolean => kind === 'seatbelt' || existsSync(path);
  const isHeld = ({ path, hasBusyParent }: Protected): boolean =>
    kind !== undefined && canName(path) && !(kind === 'landlock' && hasBusyParent);
  const held = new Set(plan.protected.filter(isHeld));
  const hidden = plan.hidden.filter(canName).map(realPath);
  const opened = (paths: string[]): string[] => paths.filter(canName).map(realPath);
  const frozen = [...held]
    .map(({ path }) => realPath(path))
    // A link that a repository plants must not bring the home into view.
    .filter((path) => !hidden.some((folder) => isInside(path, folder)));
  return {
    list: simplify([
      ...frozen.map((path): AccessList[number] => [path, 'read']),
      ...opened(plan.readable).map((path): AccessList[number] => [path, 'read']),
      ...opened(plan.writable).map((path): AccessList[number] => [path, 'write']),
      ...hidden.map((path): AccessList[number] => [path, 'none']),
    ]),
    watched: plan.protected.flatMap((one) => toWatch(one, held.has(one))),
  };
}

function toWatch({ path, parts, project, mayAppear }: Protected, isHeld: boolean): Watched[] {
  // The kernel holds where a link leads, and a command could still replace the link.
  if (isHeld) return realPath(path) === path ? [] : [{ path, project, identityOnly: true }];
  return parts.filter((part) => !mayAppear || existsSync(part.path)).map((part) => ({ ...part, project }));
}

/** Of entries for one path the last holds. One that says what the folder above it says is dropped. */
function simplify(entries: AccessList): AccessList {
  const list: AccessList = [];
  for (const [path, access] of [...new Map(entries)].sort(([a], [b]) => a.length - b.length)) {
    const above: Access = list.findLast(([folder]) => isInside(path, folder))?.[1] ?? 'write';
    if (access !== above) list.push([path, access]);
  }
  return list;
}
