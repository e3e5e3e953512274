// Puts a command inside the guard, or inside the sandbox with all that the guard would hold.
import { mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isInside, realPath } from '../../config/project.js';
import type { Watched } from '../../config/seals.js';
import { makePrivateFolder } from '../../config/worktree-folders.js';
import { ToolError } from '../../errors/tool-error.js';
import type { CommandSpec } from '../launch.js';
import type { SandboxPlan } from '../sandbox/plan.js';
import { inSandbox } from '../sandbox/sandbox.js';
import { divide } from './access.js';
import { GUARD_REMEDY, unansweredLack } from './consent.js';
import type { Access, AccessList, GuardPlan } from './plan.js';
import { guardSupport } from './support.js';

export interface Confined {
  spec: CommandSpec;
  /** What the kernel does not hold for this command. */
  watched: Watched[];
}

/** Tools create these at first use, which Landlock does not allow beside a path that it holds. */
const USUAL_FOLDERS = ['.cache', '.config', '.local', '.npm'];

/** @throws {ToolError} if the sandbox cannot start, or the host has no guard and nobody has allowed that. */
export async function confine(
  spec: CommandSpec,
  { guard, sandbox }: { guard?: GuardPlan; sandbox?: SandboxPlan },
): Promise<Confined> {
  // A mount can hide only what exists.
  if (guard?.worktreeFolder) makePrivateFolder(guard.worktreeFolder);
  if (sandbox) {
    const { list, watched } = guard ? divide(guard, 'bubblewrap') : { list: [], watched: [] };
    return { spec: await inSandbox(spec, withGuard(sandbox, list)), watched };
  }
  if (!guard) return { spec, watched: [] };
  const lack = await unansweredLack(guard.holdfastHome, guard.allowUnguarded);
  if (lack)
    throw new ToolError(
      `The command did not run: this host cannot guard it (${lack}). Tell the user: ${GUARD_REMEDY}.`,
    );
  const { confinement, reaper } = await guardSupport();
  if (!confinement) return { spec: { ...spec, reaper }, watched: [] };
  const { list, watched } = divide(guard, confinement.kind);
  const where = { home: realPath(guard.holdfastHome), cwd: spec.cwd };
  const [wrapper, perlGuard] = [confinement.wrap(list, where), confinement.inPerl?.(list, where)];
  const env = confinement.kind === 'landlock' ? makeRoom(spec.env, list, guard.userHome) : spec.env;
  return { spec: { ...spec, env, wrapper, perlGuard, reaper }, watched };
}

function withGuard(sandbox: SandboxPlan, list: AccessList): SandboxPlan {
  const having = (wanted: Access): string[] =>
    list.flatMap(([path, access]) => (access === wanted ? path : []));
  if (!sandbox.isolateFiles)
    return { ...sandbox, hidden: having('none'), readOnly: having('read'), writable: having('write') };
  // Only where the sandbox shows it already: a mount would otherwise bring it into view.
  const isWritable = (path: string): boolean =>
    sandbox.writable.some((folder) => isInside(path, folder)) &&
    !sandbox.hidden.some((folder) => isInside(path, folder));
  return {
    ...sandbox,
    hidden: [
      ...sandbox.hidden,
      ...having('none').filter((path) => !sandbox.hidden.some((folder) => isInside(path, folder))),
    ],
    readOnly: [...sandbox.readOnly, ...having('read').filter(isWritable)],
  };
}

/** Under Landlock nothing can be created directly in a folder that is above a held path. */
function makeRoom(env: Record<string, string>, list: AccessList, userHome: string): Record<string, string> {
  const isFull = (folder: string): boolean =>
    list.some(([path, access]) => access !== 'write' && isInside(path, realPath(folder)));
  for (const name of isFull(userHome) ? USUAL_FOLDERS : []) {
    try {
      mkdirSync(join(userHome, name), { mode: 0o700 });
    } catch {
      // It is there already, or the command could not have made it either.
    }
  }
  return isFull(env.TMPDIR ?? tmpdir()) ? { ...env, TMPDIR: '/var/tmp' } : env;
}
