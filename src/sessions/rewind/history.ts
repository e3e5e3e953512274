// What a run of checkpoints adds up to.
import { isSame } from '../../checkpoints/contents.js';
import type { Checkpoint } from '../../store/checkpoints.js';
import { fromJson } from '../../store/json.js';
import type { Doubt, FileVersion, Omission, RecordedChange } from '../../store/tables/checkpoints.js';
import { nameSome } from '../../text/clip.js';

const DOUBTS: Record<Doubt, string> = {
  task: "it changed while only a background task ran, so the change may be anyone's",
  session: 'it changed while another session was writing here too',
  long: "it changed during a call of over 10 minutes, so the change may be anyone's",
  moved: 'it is older than the command that put it here, so it may have been moved in and be the only copy',
};

/** The folder that they are about, which is the first in which a file changed, and each file's changes there in order. */
export function historyOf(checkpoints: Checkpoint[]): {
  root?: string;
  files: Map<string, RecordedChange[]>;
} {
  const { root } = checkpoints.find(hasChanges) ?? checkpoints[0] ?? {};
  const files = new Map<string, RecordedChange[]>();
  for (const checkpoint of checkpoints.filter((one) => one.root === root))
    for (const change of fromJson(checkpoint.changes) ?? [])
      files.set(change.name, [...(files.get(change.name) ?? []), change]);
  return { root, files: new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1))) };
}

/** Why the file as it is now may hold someone else's work. Undefined if these changes alone lead up to it. */
export function findConflict(changes: RecordedChange[], now: FileVersion | undefined): string | undefined {
  for (const [at, { before, after, doubt }] of changes.entries()) {
    if (at > 0 && !isSame(changes[at - 1]?.after, before))
      return "someone else changed it between two of the session's changes";
    if (doubt) return DOUBTS[doubt];
    // An earlier rewind leaves a file part of the way.
    if (isSame(after, now)) return undefined;
  }
  return now ? 'someone else has changed it since' : 'someone else has deleted it since';
}

const OMISSIONS: Record<Omission['kind'], (names: string[]) => string> = {
  ignored: (names) => `Files that git ignores: ${nameSome(names)}.`,
  large: (names) => `Files over 20 MB: ${nameSome(names)}.`,
  unreadable: (names) => `Files that could not be read: ${nameSome(names)}.`,
  nested: (names) => `Whatever commands changed in submodules and other repositories: ${nameSome(names)}.`,
  case: (names) => `Changes of case in names: ${nameSome(names)}.`,
  outside: (names) => `Files outside the working tree: ${nameSome(names)}.`,
  unlisted: () =>
    'New files, and whatever happened to .git: after a command, git could no longer list the files.',
  head: ([commit]) =>
    `Commits and checkouts: HEAD has moved${commit ? ` from ${commit.slice(0, 12)}` : ''}, and stays where it is.`,
  tool: (names) => `Whatever these tools did elsewhere: ${nameSome(names)}.`,
  command: () =>
    "Whatever else commands did: to ignored files, outside this folder, to git's index and branches, or over the network.",
};

/** What these checkpoints do not cover, a sentence for each kind. */
export function describeOmissions(checkpoints: Checkpoint[], root: string | undefined): string[] {
  const all = checkpoints.flatMap(({ omissions }) => fromJson(omissions));
  const failures = checkpoints.flatMap(({ position, problem }) =>
    problem === null ? [] : `Part of turn ${position}, whose checkpoint failed: ${fromJson(problem)}.`,
  );
  const folders = new Set(
    checkpoints.filter((one) => one.root !== root && hasChanges(one)).map((one) => one.root),
  );
  return [
    ...new Set(failures),
    ...(folders.size > 0 ? [`Changes in other working directories: ${nameSome([...folders])}.`] : []),
    ...Object.entries(OMISSIONS).flatMap(([kind, describe]) => {
      const names = new Set(all.filter((one) => one.kind === kind).map(({ name }) => name));
      return names.size > 0 ? describe([...names]) : [];
    }),
  ];
}

function hasChanges({ changes }: Checkpoint): boolean {
  return changes !== null && changes !== '[]';
}
