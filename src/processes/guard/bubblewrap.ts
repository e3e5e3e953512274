// The guard as a mount namespace. It shares the host's processes and network, so `kill` and servers work as usual.
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isInside, realPath } from '../../config/project.js';
import { replaceFile } from '../../config/replace-file.js';
import type { AccessList, Where } from './plan.js';

/** What root needs to install packages and run servers. The rest would undo mounts or read other processes. */
export const ROOT_CAPABILITIES: Record<string, number> = {
  CHOWN: 0,
  DAC_OVERRIDE: 1,
  FOWNER: 3,
  FSETID: 4,
  KILL: 5,
  SETGID: 6,
  SETUID: 7,
  SETPCAP: 8,
  NET_BIND_SERVICE: 10,
  NET_RAW: 13,
  SYS_CHROOT: 18,
  AUDIT_WRITE: 29,
  SETFCAP: 31,
};

const SSH_INCLUDES = '/etc/ssh/ssh_config.d';

export interface Bubblewrap {
  program: string;
  /** Everyone but a root who may mount needs one. */
  userNamespace: boolean;
}

export function bubblewrapCommand(
  { program, userNamespace }: Bubblewrap,
  list: AccessList,
  where: Where,
): string[] {
  const isRoot = process.getuid?.() === 0;
  const kept = isRoot ? Object.keys(ROOT_CAPABILITIES).flatMap((name) => ['--cap-add', `CAP_${name}`]) : [];
  return [
    program,
    ...(userNamespace ? ['--unshare-user'] : []),
    ['--cap-drop', 'ALL', ...kept],
    ['--dev-bind', '/', '/'],
    mountOptions(userNamespace, list, where),
  ].flat();
}

/** What is changed in the host's tree. namespace.pl takes these too, so it must know each option. */
export function mountOptions(userNamespace: boolean, list: AccessList, { home, cwd }: Where): string[] {
  const hiddenFolders = list.flatMap(([path, access]) =>
    access === 'none' && statSync(path).isDirectory() ? path : [],
  );
  return [
    ...(userNamespace && process.getuid?.() !== 0 ? ownSshIncludes(home) : []),
    ...pinAncestors(list, home),
    ...list.flatMap(([path, access]) => {
      if (access !== 'none') return [access === 'read' ? '--ro-bind' : '--bind', path, path];
      return hiddenFolders.includes(path) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
    }),
    ...hiddenFolders.flatMap((path) => ['--remount-ro', path]),
    // Without it, a directory that is not visible would silently become the user's home.
    ['--chdir', cwd, '--'],
  ].flat();
}

/**
 * A command that renamed a folder above a held path could make the path anew. A mount point cannot be renamed, but
 * files cannot be moved or linked across one either. So the mounts go on a second view of the disk, at a place that
 * is covered afterwards: the kernel refuses the rename all the same.
 */
function pinAncestors(list: AccessList, home: string): string[] {
  const ancestors = new Set<string>();
  for (const [path] of list.filter(([path, access]) => access !== 'write' && !isInside(dirname(path), home)))
    for (let folder = dirname(path); folder !== '/'; folder = dirname(folder)) ancestors.add(folder);
  const deepestFirst = [...ancestors].sort((a, b) => b.length - a.length);
  return ['--dev-bind', '/', home, ...deepestFirst.flatMap((folder) => ['--tmpfs', join(home, folder)])];
}

/**
 * In a user namespace, root's files seem to be nobody's, and ssh refuses to start if one that it includes is.
 * A copy is the user's own.
 */
function ownSshIncludes(home: string): string[] {
  if (!statSync(SSH_INCLUDES, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(SSH_INCLUDES).flatMap((name) => {
    const [original, copy] = [realPath(join(SSH_INCLUDES, name)), join(home, 'guard', 'ssh', name)];
    try {
      const changedAt = statSync(original).ctimeMs;
      if ((statSync(copy, { throwIfNoEntry: false })?.mtimeMs ?? 0) <= changedAt) {
        mkdirSync(dirname(copy), { recursive: true });
        replaceFile(copy, readFileSync(original), 0o600);
      }
      return ['--ro-bind', copy, original];
    } catch {
      // ssh cannot read it either.
      return [];
    }
  });
}
