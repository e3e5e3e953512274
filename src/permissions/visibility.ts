// What a model gets to see: which tools, and which files in the results of a search.
import { basename, dirname } from 'node:path';
import type { Settings } from '../config/settings.js';
import type { Situation } from './decision.js';
import { childOf, Links } from './paths/links.js';
import { listLinkNames } from './paths/listing.js';
import { isClosedState, isInside, mapTerritory } from './paths/territory.js';
import { compileRules } from './rules/rule-set.js';

export function isToolHidden(
  tool: { name: string; aliases: readonly string[] },
  settings: Settings,
): boolean {
  return compileRules(settings.rules).deny.findTool([tool.name, ...tool.aliases]) !== undefined;
}

/** Returns a test that is true for a path that may be shown. It looks at each folder once, so make one for each call. */
export function readFilter(situation: Situation): (absolutePath: string) => boolean {
  const { settings } = situation;
  const { deny, anchors } = compileRules(settings.rules);
  const links = new Links();
  const territory = mapTerritory(situation, anchors, links);
  const isConfined = settings.restricted || settings.blockReadsOutside;
  const folders = new Map<string, { spellings: string[]; linkNames: Set<string> }>();
  const spell = (path: string): string[] => {
    const [folder, name] = [dirname(path), basename(path)];
    const known = folders.get(folder) ?? {
      spellings: links.resolve(folder).names,
      linkNames: listLinkNames(folder),
    };
    folders.set(folder, known);
    return known.linkNames.has(name)
      ? links.resolve(path).names
      : known.spellings.map((one) => childOf(one, name));
  };
  return (path) => {
    const names = spell(path);
    if (isConfined && !isInside(names.at(-1)!, false, territory)) return false;
    return !names.some(
      (name) => isClosedState(name, false, territory) || deny.reads.find(name, territory, []),
    );
  };
}
