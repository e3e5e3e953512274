// What a model gets to see: which tools, and which files in the results of a search.
import { basename, dirname } from 'node:path';
import type { Settings } from '../config/settings.js';
import type { Situation } from './decision.js';
import { childOf, Links } from './paths/links.js';
import { isClosedState, isInside, mapTerritory } from './paths/territory.js';
import { compileRules } from './rules/rule-set.js';

export function isToolHidden(
  tool: { name: string; aliases: readonly string[] },
  settings: Settings,
): boolean {
  return compileRules(settings.rules).deny.findTool([tool.name, ...tool.aliases]) !== undefined;
}

/**
 * Returns a test that is true for a path that may be shown. Links are resolved once for each folder; a path that is
 * itself a link is judged by its own name, as searches do not follow links. Make a new filter for each call.
 */
export function readFilter(situation: Situation): (absolutePath: string) => boolean {
  const { settings } = situation;
  const { deny, anchors } = compileRules(settings.rules);
  const links = new Links();
  const territory = mapTerritory(situation, anchors, links);
  const isConfined = settings.restricted || settings.blockReadsOutside;
  const folders = new Map<string, string[]>();
  return (path) => {
    const folder = dirname(path);
    let spellings = folders.get(folder);
    if (!spellings) folders.set(folder, (spellings = links.resolve(folder).names));
    const names = spellings.map((spelling) => childOf(spelling, basename(path)));
    if (isConfined && !isInside(names.at(-1)!, false, territory)) return false;
    return !names.some(
      (name) => isClosedState(name, false, territory) || deny.reads.find(name, territory, []),
    );
  };
}
