// The parts of the guard that are system calls, which Perl makes for us.
import { builtFile } from '../../config/installation.js';
import { mountOptions, ROOT_CAPABILITIES } from './bubblewrap.js';
import type { AccessList, Where } from './plan.js';

const KEPT_BY_ROOT = Object.values(ROOT_CAPABILITIES).reduce((mask, bit) => mask + 2 ** bit, 0);
const SET_CHILD_SUBREAPER = 36;

/** x64 has numbers of its own. The other 64-bit processors that Temporal runs on use Linux's generic ones. */
const numberOf = (x64: number, generic: number): number => (process.arch === 'x64' ? x64 : generic);

export const SYSTEM_CALLS: Record<string, number> = {
  prctl: numberOf(157, 167),
  capget: numberOf(125, 90),
  capset: numberOf(126, 91),
  unshare: numberOf(272, 97),
  mount: numberOf(165, 40),
  setsid: numberOf(112, 157),
  dup3: numberOf(292, 24),
  rt_sigprocmask: numberOf(14, 135),
  signalfd4: numberOf(289, 74),
  clock_gettime: numberOf(228, 113),
  exit_group: numberOf(231, 94),
};

const { prctl, capget, capset, unshare, mount } = SYSTEM_CALLS;

/** Runs the program after it as a subreaper: the kernel hands it each descendant whose parent has gone. */
export function reaperCommand(perl: string): string[] {
  const script = `syscall(${prctl}, ${SET_CHILD_SUBREAPER}, 1, 0, 0, 0) == 0 or die "prctl: $!\\n"; exec { $ARGV[0] } @ARGV`;
  return [perl, '-e', script, '--'];
}

/** One of the scripts beside this file. Each runs the program after its arguments, and can also be loaded. */
export interface PerlGuard {
  script: 'landlock' | 'namespace';
  args: string[];
}

export function perlCommand(perl: string, { script, args }: PerlGuard): string[] {
  return [perl, builtFile(`src/processes/guard/${script}.pl`), ...args];
}

export function landlockGuard(list: AccessList): PerlGuard {
  const numbers = [prctl, capget, capset, KEPT_BY_ROOT].map(String);
  return {
    script: 'landlock',
    args: [...numbers, ...list.flatMap(([path, access]) => [access, path]), '--'],
  };
}

/** Undefined if `/` itself is held: a mount there counts only in a new root, which bubblewrap makes. */
export function namespaceGuard(
  userNamespace: boolean,
  list: AccessList,
  where: Where,
): PerlGuard | undefined {
  if (list.some(([path]) => path === '/')) return undefined;
  const numbers = [prctl, capget, capset, unshare, mount, process.getuid?.() === 0 ? KEPT_BY_ROOT : 0];
  const users = userNamespace ? ['--unshare-user'] : [];
  return {
    script: 'namespace',
    args: [...numbers.map(String), ...users, ...mountOptions(userNamespace, list, where)],
  };
}
