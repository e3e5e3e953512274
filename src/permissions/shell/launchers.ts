// Programs that need a rule of their own and also start another command, which deny and ask rules must see.
import { listFindCommands } from './programs/find.js';
import { splitGitCommand } from './programs/git.js';
import { dropStart, literal, programName, unknown, type Arg } from './words.js';

export interface Launch {
  commands: (readonly Arg[])[];
  scripts: Arg[];
}

export const EXACT_ONLY = /^(?:watch|setsid|ionice|flock)$/;

const DIRECT =
  /^(?:sudo|doas|pkexec|su|runuser|env|exec|command|builtin|time|nice|nohup|noglob|stdbuf|xargs|watch|setsid|ionice|strace|ltrace|valgrind|unshare|nsenter|setpriv|prlimit|busybox|toybox|fakeroot|firejail|unbuffer|caffeinate|chronic|script|parallel|entr|npx|pnpx|bunx|uvx|cross-env|dotenv|xvfb-run|systemd-run|proxychains4?|torsocks)$/;
const AFTER_OPERAND = /^(?:timeout|flock|chroot|taskset|chrt|sg|ssh)$/;
const AFTER_SUBCOMMAND =
  /^(?:(?:npm|pnpm|yarn|bun) (?:exec|dlx|x)|(?:uv|poetry|pipenv|pdm|pipx|conda) run|(?:bundle|mise|asdf) exec)$/;
/** These join their arguments and hand them to a shell. */
const JOINS_WORDS = /^(?:watch|ssh|parallel)$/;
const SCRIPT_OPTION = /^(?:-[a-zA-Z]*c|-S|--command|--call|--split-string)$/;

export function findLaunch(words: readonly Arg[]): Launch {
  const name = programName(words[0]);
  const args = words.slice(1);
  if (name === 'find') return { commands: listFindCommands(args), scripts: [] };
  if (name === 'git') return findGitLaunch(args);
  if (name === 'at' || name === 'batch') return { commands: [[literal('sh')]], scripts: [] };
  if (name === 'trap') return { commands: [], scripts: args.slice(0, -1).filter((arg) => arg.text !== '--') };
  if (name === 'alias') return { commands: [], scripts: args.map(afterEquals) };
  if (name === 'command' && /^-[vV]$/.test(args[0]?.text ?? '')) return { commands: [], scripts: [] };
  if (DIRECT.test(name)) return guessLaunch(name, args, 0);
  if (AFTER_OPERAND.test(name)) return guessLaunch(name, args, 1);
  if (AFTER_SUBCOMMAND.test(`${name} ${args[0]?.text}`)) return guessLaunch(name, args.slice(1), 0);
  const attached = args.filter((arg) => /^--(?:pre|compress-program|to-command)=/.test(arg.text));
  const apart = args.filter((_, at) =>
    /^--(?:pre|compress-program|to-command)$/.test(args[at - 1]?.text ?? ''),
  );
  return { commands: [], scripts: [...attached.map(afterEquals), ...apart] };
}

function afterEquals(arg: Arg): Arg {
  return dropStart(arg, arg.text.indexOf('=') + 1);
}

/** Without knowing which options take a value, every word at which the command could start is tried. */
function guessLaunch(name: string, args: readonly Arg[], operands: number): Launch {
  const launch: Launch = { commands: [], scripts: [] };
  const fed = name === 'xargs' || name === 'parallel' ? [unknown('…')] : [];
  let sureOperands = 0;
  let possibleOperands = 0;
  for (const [at, arg] of args.entries()) {
    const before = args[at - 1]?.text ?? '';
    if (/^--(?:command|call|split-string)=/.test(arg.text)) launch.scripts.push(afterEquals(arg));
    else if (/^-S./s.test(arg.text) && name === 'env') launch.scripts.push(dropStart(arg, 2));
    else if (SCRIPT_OPTION.test(before) && /\s/.test(arg.text) && sureOperands <= 1) launch.scripts.push(arg);
    if (sureOperands > operands || /^-|^\w+=[^\s;&|$`]*$/.test(arg.text)) continue;
    if (/^\w+=/.test(arg.text) && !JOINS_WORDS.test(name)) continue;
    if (possibleOperands++ >= operands) {
      const rest = args.slice(at);
      launch.commands.push([...rest, ...fed]);
      if (JOINS_WORDS.test(name)) launch.scripts.push(joinWords(rest));
      else if (/\s/.test(arg.text)) launch.scripts.push(arg);
    }
    if (!/^-[^=]*$/.test(before) || before === '--') sureOperands++;
  }
  const opensShell =
    name === 'su' || (/^(?:sudo|doas)$/.test(name) && args.some((arg) => /^-[a-zA-Z]*[si]$/.test(arg.text)));
  if (opensShell && sureOperands <= Number(name === 'su') && launch.scripts.length === 0)
    launch.commands.push([literal('sh')]);
  return launch;
}

function findGitLaunch(args: readonly Arg[]): Launch {
  const { options, operands } = splitGitCommand(args);
  const line = operands.map((arg) => arg.text).join(' ');
  const scripts = options.flatMap(({ name, value }): Arg[] => {
    if (name !== '-c' || !value) return [];
    const setting = afterEquals(value);
    if (setting.text.startsWith('!')) return [dropStart(setting, 1)];
    if (/^alias\./i.test(value.text)) return [joinWords([literal('git'), setting])];
    return /(?:pager|editor|command|fsmonitor|external|helper)=/i.test(value.text) ? [setting] : [];
  });
  if (/^(?:submodule foreach|bisect run) /.test(line)) {
    scripts.push(joinWords(operands.slice(2).filter((arg) => arg.text !== '--recursive')));
  }
  if (line.startsWith('rebase ')) {
    scripts.push(...operands.filter((_, at) => /^(?:-x|--exec)$/.test(operands[at - 1]?.text ?? '')));
    scripts.push(...operands.filter((arg) => arg.text.startsWith('--exec=')).map(afterEquals));
  }
  return { commands: [], scripts };
}

export function joinWords(words: readonly Arg[]): Arg {
  const text = words.map((word) => word.text).join(' ');
  return { text, raw: text, pieces: words.flatMap((word) => word.pieces) };
}
