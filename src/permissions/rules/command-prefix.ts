// How much of a command a suggested rule should fix, leaving the rest to a wildcard.
import type { Part } from '../shell/analysis.js';
import { programName } from '../shell/words.js';

const INTERPRETER =
  /^(?:node|nodejs|deno|tsx|ts-node|python[\d.]*|ruby|perl|php|lua|java|Rscript|[a-z]{0,2}sh|[gm]?awk|sed|source|\.|eval)$/;
/** Forms in which an interpreter checks or tests, and is not simply given a program to run. */
const INTERPRETER_TASK =
  /^(?:node (?:--check|--test)|python[\d.]* -m (?:pytest|unittest|py_compile|mypy|ruff|black)|ruby -c|php -l|(?:ba)?sh -n|deno (?:check|lint|fmt|test))(?= |$)/;
const DESTRUCTIVE =
  /^(?:(?:rm|rmdir|unlink|shred|dd|mkfs\S*|mv|cp|ln|tee|truncate|chmod|chown|kill|pkill|killall|sudo|doas|su|ssh|scp|rsync|curl|wget|nc|env|export|find|tar|psql|mysql|sqlite3|shutdown|reboot)|git (?:reset|clean|checkout|restore|rebase|rm|config|branch|stash|filter-branch|push .*(?:-f|--force\S*|--delete|-d|--mirror|[+:]\S+))|\S+ (?:\S+ )?(?:publish|destroy|delete|prune|drop|rm))(?: |$)/;
const HAS_SUBCOMMANDS =
  /^(?:git|npm|pnpm|yarn|bun|npx|pnpx|bunx|uvx|cargo|go|docker|podman|kubectl|gh|pip3?|uv|poetry|make|dotnet|mvn|gradle|terraform|aws|gcloud|az|brew|apt|apt-get|systemctl|bundle)$/;
const HAS_SECOND_LEVEL =
  /^(?:(?:npm|pnpm|yarn|bun|uv|poetry|bundle) (?:run|exec|dlx|x|pip)|docker (?:compose|image|container|volume)|(?:gh|aws|gcloud|az) \S+|git (?:remote|worktree|submodule))$/;
const SUBCOMMAND = /^[a-z][\w:-]*$/;

/** Undefined if only the exact command should be allowed. */
export function findPrefix(part: Part, isGuarded: boolean): string | undefined {
  const words = part.words.map((word) => word.raw);
  const name = programName(part.words[0]);
  const line = [name, ...words.slice(1)].join(' ');
  // A reader asks because of the path that it is given, and a wildcard would open every path.
  const opensPaths = part.paths.some(({ access }) => access !== 'mention') && !/^(?:mkdir|touch)$/.test(name);
  if (part.exactOnly || opensPaths || DESTRUCTIVE.test(line) || words[0]!.includes('=')) return undefined;
  if (INTERPRETER.test(name)) {
    const task = INTERPRETER_TASK.exec(line)?.[0];
    return task && words.slice(0, task.split(' ').length).join(' ');
  }
  const launched = part.forms.map(([program]) => programName(program)).filter((other) => other !== name);
  if (launched.some((other) => INTERPRETER.test(other) || (other !== 'env' && DESTRUCTIVE.test(other))))
    return undefined;
  if (!HAS_SUBCOMMANDS.test(name)) return isGuarded ? undefined : words[0];
  const length = HAS_SECOND_LEVEL.test(`${name} ${words[1]}`) ? 3 : 2;
  const subcommands = words.slice(1, length);
  const isNamed = subcommands.length === length - 1 && subcommands.every((word) => SUBCOMMAND.test(word));
  return isNamed ? words.slice(0, length).join(' ') : undefined;
}
