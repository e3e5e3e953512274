import type { Conduct, PathUse } from '../analysis.js';
import { has, literal, unknown, type Arg } from '../words.js';

const RUNS = /^-(?:exec|execdir|ok|okdir)$/;
const WRITES = /^-(?:fprint0?|fprintf|fls)$/;

export function describeFind(args: readonly Arg[]): Conduct {
  const given = (test: RegExp): boolean => args.some((arg) => test.test(arg.text));
  const followsLinks = given(/^-(?:L|follow)$/);
  const acts = given(RUNS) || given(/^-delete$/);
  // With no test before it, `-delete` is `rm -r`.
  const removes = given(/^-delete$/) && !given(/^-(?:i?name|i?path|i?regex|empty|newer|[acm](?:time|min))$/);
  const paths = listRoots(args).map((arg): PathUse => ({
    arg,
    access: given(/^-delete$/) ? 'write' : 'list',
    tree: true,
    followsLinks,
    removes,
  }));
  for (const [at, arg] of args.entries()) {
    const before = args[at - 1]?.text ?? '';
    if (WRITES.test(before)) paths.push({ arg, access: 'write' });
    if (/^-(?:[ac]?newer|samefile)$/.test(before)) paths.push({ arg, access: 'list' });
  }
  if (given(RUNS)) paths.push(...listRoots(args).map((arg) => readBelow(arg, args)));
  const isUnsafe = acts || given(WRITES) || given(/^-(?:files0-from|f)$/);
  return {
    effect: isUnsafe ? 'other' : 'read',
    paths,
    exactOnly: acts || given(WRITES) || mayHideAction(args),
  };
}

function mayHideAction(args: readonly Arg[]): boolean {
  return args.some((arg) => has(arg, 'unknown') || (has(arg, 'glob') && /^[*?[-]/.test(arg.text)));
}

function readBelow(root: Arg, args: readonly Arg[]): PathUse {
  const names = args.filter((_, at) => args[at - 1]?.text === '-name').map((arg) => arg.text);
  const isNarrowed = names.length > 0 && !args.some((arg) => /^(?:!|-not|-o|-or|,)$/.test(arg.text));
  return { arg: root, access: 'read', tree: true, onlyNames: isNarrowed ? names : undefined };
}

function listRoots(args: readonly Arg[]): Arg[] {
  const roots: Arg[] = [];
  for (let at = 0; at < args.length; at++) {
    const { text } = args[at]!;
    if (text === '-D') at++;
    else if (/^-(?:[HLPEXdsx]+|O\d*|-)$/.test(text)) continue;
    else if (/^(?:-.|[(!]$)/s.test(text)) break;
    else roots.push(args[at]!);
  }
  return roots.length > 0 ? roots : [literal('.')];
}

/** The commands of `-exec` and its kin, with `{}` as a name that is not known. */
export function listFindCommands(args: readonly Arg[]): Arg[][] {
  return args.flatMap((arg, at) => {
    if (!RUNS.test(arg.text)) return [];
    const rest = args.slice(at + 1);
    const end = rest.findIndex(
      ({ text }, index) => text === ';' || (text === '+' && rest[index - 1]?.text === '{}'),
    );
    return [
      rest.slice(0, end < 0 ? undefined : end).map((word) => (word.text === '{}' ? unknown('{}') : word)),
    ];
  });
}
