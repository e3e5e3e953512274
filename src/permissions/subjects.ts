// Splits a call into the things that need permission, with their paths resolved.
import { basename } from 'node:path';
import type { Access, Tool } from '../tools/tool.js';
import { childOf, isWithin, type Links } from './paths/links.js';
import { absolute, Locator, type PathFact } from './paths/locate.js';
import type { Territory } from './paths/territory.js';
import type { LocatedUse, Part } from './shell/analysis.js';
import { analyzeCommand, type ShellAnalysis } from './shell/analyze.js';

/** One thing in a call that needs permission. A call is allowed only if all of them are. */
export type Subject =
  /** The call as such, for a tool that does more than its accesses tell. */
  | { kind: 'tool' }
  /** What a file tool opens, or a redirect's target. */
  | { kind: 'file'; path: PathFact; line?: string }
  /** A command line as a whole. It needs a rule of its own only if it is not understood. */
  | { kind: 'line'; line: string; analysis: ShellAnalysis }
  | { kind: 'part'; line: string; part: Part; paths: PathFact[]; inOtherRepository: boolean }
  | { kind: 'domain'; host: string }
  | { kind: 'name'; name: string };

export function pathsOf(subject: Subject): readonly PathFact[] {
  if (subject.kind === 'file') return [subject.path];
  return subject.kind === 'part' ? subject.paths : [];
}

export function listSubjects(tool: Tool, input: unknown, territory: Territory, links: Links): Subject[] {
  const accesses = tool.access(input);
  const subjects = accesses.flatMap((access) => describeAccess(access, territory, links));
  const tellsAll =
    accesses.some(({ kind }) => kind !== 'read') || (accesses.length > 0 && tool.isReadOnly(input));
  return tellsAll ? subjects : [{ kind: 'tool' }, ...subjects];
}

function describeAccess(access: Access, territory: Territory, links: Links): Subject[] {
  if (access.kind === 'command') return describeLine(access.command, territory, links);
  if (access.kind === 'domain' || access.kind === 'name') return [access];
  const resolved = links.resolve(absolute(territory.cwd[0]!, access.path));
  const tree = access.kind === 'read' && access.tree === true && links.isFolder(resolved.real);
  return [{ kind: 'file', path: { ...resolved, access: access.kind, tree, shown: access.path } }];
}

function describeLine(command: string, territory: Territory, links: Links): Subject[] {
  const analysis = analyzeCommand(command);
  const line = command.trim();
  const locator = new Locator(territory, links);
  const isOtherRepository = (use: LocatedUse): boolean =>
    locator.locate(use).some(({ real, certain }) => {
      const isKnown = real === territory.cwd.at(-1) || territory.workingDirectories.includes(real);
      return !certain || !isKnown || mayBeBareRepository(real, territory, links);
    });
  const subjects: Subject[] = [
    ...analysis.parts.map((part): Subject => {
      const paths = part.paths.flatMap((use) => locator.locate(use));
      return {
        kind: 'part',
        line,
        part,
        paths,
        inOtherRepository: !!part.repository && isOtherRepository(part.repository),
      };
    }),
    ...analysis.paths.flatMap((use) =>
      locator.locate(use).map((path): Subject => {
        const isVague =
          use.access === 'write' &&
          (use.arg.raw.startsWith('~') || use.arg.pieces.some(({ kind }) => kind === 'glob'));
        return { kind: 'file', line, path: isVague ? { ...path, certain: false } : path };
      }),
    ),
    { kind: 'line', line, analysis },
  ];
  doubtReplacedPaths(subjects, links);
  doubtPlantedFiles(subjects);
  return subjects;
}

/** Plain files named `HEAD`, `config` and so on make a folder a repository whose configuration git obeys. */
function mayBeBareRepository(folder: string, territory: Territory, links: Links): boolean {
  for (let at = folder; at !== ''; at = at.slice(0, at.lastIndexOf('/'))) {
    if (links.exists(childOf(at, '.git'))) return false;
    if (links.exists(childOf(at, 'HEAD'))) return true;
    if (territory.workingDirectories.includes(at)) return false;
  }
  return false;
}

/** After `mv a b`, `b/x` is whatever `a/x` was, perhaps a link: the disk cannot tell yet. */
function doubtReplacedPaths(subjects: readonly Subject[], links: Links): void {
  for (const mover of subjects.filter((subject) => subject.kind === 'part')) {
    const arrivals = mover.paths.filter((path) => path.isReplaced);
    if (arrivals.length === 0) continue;
    const sources = mover.paths.filter((path) => path.access === 'read');
    const movesPlainFiles = sources.every(({ real, names }) => names.length === 1 && !links.isFolder(real));
    if (mover.part.effect === 'edit' && movesPlainFiles) continue;
    for (const path of subjects.filter((subject) => subject !== mover).flatMap(pathsOf)) {
      const mayFindIt = path.followsLinks === true || /[*?[]/.test(path.shown);
      if (mayFindIt || arrivals.some(({ real }) => isWithin(real, path.real))) path.certain = false;
    }
  }
}

/** A file that the line itself creates can reach a later glob as an option, or make a folder a repository. */
function doubtPlantedFiles(subjects: readonly Subject[]): void {
  for (const path of subjects
    .flatMap(pathsOf)
    .filter(({ access, removes }) => access === 'write' && !removes)) {
    const name = basename(path.real);
    if (name.startsWith('-')) path.certain = false;
    if (name !== 'HEAD') continue;
    for (const subject of subjects)
      if (subject.kind === 'part' && subject.part.repository) subject.inOtherRepository = true;
  }
}
