import type { Conduct, PathUse } from '../analysis.js';
import { hasOnly, hasOption, splitArguments, valuesOf, type Arguments } from '../options.js';
import { dropStart, literal, type Arg } from '../words.js';

const GLOBAL_VALUED = '-C -c --git-dir --work-tree --namespace --config-env --attr-source';
const READS =
  /^(?:status|log|show|diff|blame|shortlog|describe|rev-parse|rev-list|ls-files|ls-tree|cat-file|merge-base|name-rev|show-ref|for-each-ref|count-objects|check-ignore|diff-tree|grep|version)$/;
const UNSAFE =
  '--output --ext-diff --textconv --filters --open-files-in-pager -O --show-signature --help --no-index --untracked --no-exclude-standard --stdin --batch --batch-command';
const FILE_OPTIONS = '--contents --ignore-revs-file --exclude-from --pathspec-from-file --file';
const LIST_FILTERS = '--list -l --contains --no-contains --merged --no-merged --points-at';
const LIST_OPTIONS = `${LIST_FILTERS} --sort --format --color --no-color --column`;

/** Subcommands that read in some forms and write in others. */
const READING_FORMS = new Map<string, (given: Arguments) => boolean>([
  ['branch', (given) => isListing(given, '-a -r -v --all --remotes --verbose --show-current')],
  ['tag', (given) => isListing(given, '-n')],
  ['stash', ({ operands }) => /^(?:list|show)$/.test(operands[0]?.text ?? '')],
  ['worktree', ({ operands }) => operands[0]?.text === 'list'],
  ['reflog', ({ operands }) => /^(?:show|HEAD|\d+)$/.test(operands[0]?.text ?? 'show')],
  ['remote', ({ operands }) => operands.length === 0 || operands[0]?.text === 'get-url'],
  [
    'config',
    ({ options, operands }) =>
      hasOnly(options, '--get --get-all --get-regexp --list -l --local --show-origin') &&
      (operands.length === 0 ||
        (operands.length === 1 && /^list$|\./.test(operands[0]!.text) && !hasOption(options, '-l --list'))),
  ],
]);

function isListing({ options, operands }: Arguments, own: string): boolean {
  const isFiltered = options.some((option) => hasOnly([option], LIST_FILTERS));
  return hasOnly(options, `${LIST_OPTIONS} ${own}`) && (operands.length === 0 || isFiltered);
}

/** Skips the options before the subcommand, so that a rule on `git push` also sees `git -C x push`. */
export function splitGitCommand(args: readonly Arg[]): Arguments {
  return splitArguments(args, GLOBAL_VALUED, true);
}

export function describeGit(args: readonly Arg[]): Conduct {
  const { options: global, operands } = splitGitCommand(args);
  const [first, ...rest] = operands;
  const name = first?.text ?? '';
  const fileOptions = `${FILE_OPTIONS} ${{ grep: '-f', blame: '-S', 'ls-files': '-X' }[name] ?? ''}`;
  const given = splitArguments(rest, `${fileOptions} --output --sort --format`);
  const folders = valuesOf(global, '-C');
  const isReadingForm = READS.test(name) || READING_FORMS.get(name)?.(given) === true;
  const isSafe =
    isReadingForm &&
    hasOnly(global, '-C -P --no-pager --no-optional-locks') &&
    folders.length < 2 &&
    !hasOption(
      given.options.filter((option) => option.name !== '--text' && option.name !== '--filter'),
      UNSAFE,
    ) &&
    // An option that takes a value may swallow `--`, after which more options follow.
    !given.operands.some((arg) => arg.text.startsWith('-') && arg.text !== '-');
  const paths = [
    ...(isReadingForm ? listFiles(name, given) : []),
    ...valuesOf(given.options, isReadingForm ? fileOptions : '').map((arg): PathUse => ({
      arg,
      access: 'read',
    })),
    ...valuesOf(given.options, '--output').map((arg): PathUse => ({ arg, access: 'write' })),
  ];
  return { effect: isSafe ? 'read' : 'other', paths, repository: folders[0] ?? literal('.') };
}

function listFiles(name: string, { options, operands }: Arguments): PathUse[] {
  const tree = name === 'grep' && hasOption(options, '--no-index --untracked');
  const files = operands
    .map((arg) => dropStart(arg, arg.text.lastIndexOf(':') + 1))
    .filter((arg) => arg.text);
  const named = [...new Set([...operands, ...files])];
  return [...named, ...(tree || named.length === 0 ? [literal('.')] : [])].map((arg) => ({
    arg,
    access: 'read',
    tree,
  }));
}
