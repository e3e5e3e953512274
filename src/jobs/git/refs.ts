import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { JobRepo, Repository } from './repository.js';
import { git, run, type Place } from './run.js';
import { outwaitLock } from './turns.js';

export interface BranchRefs {
  branch: string;
  /** Where the branch began. It marks the branch as this job's. */
  claim: string;
  /** Where the job last put the branch. A branch that does not hold it has been rewritten. */
  tip: string;
  /** At a remote only. Every landing must name its value and change it, so changing it voids any on their way. */
  gate: string;
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** Any text as one part of a ref, distinct even where file names ignore case. */
function asPart(text: string): string {
  if (/^[a-z0-9_-]{1,100}$/.test(text)) return text;
  return `${text.replace(/[^\w-]+/g, '-').slice(-60)}.${digest(text)}`.replace(/^\./, '-.');
}

export function jobRef(job: string, rest: string): string {
  return `refs/holdfast/${asPart(job)}/${rest}`;
}

export function itemRef(job: string, kind: 'work' | 'landed' | 'empty', item: string): string {
  return jobRef(job, `${kind}/${asPart(item)}`);
}

export function branchRefs({ job, branch }: Pick<JobRepo, 'job' | 'branch'>): BranchRefs {
  return {
    branch: `refs/heads/${branch}`,
    claim: jobRef(job, `base/${asPart(branch)}`),
    tip: jobRef(job, `tip/${asPart(branch)}`),
    gate: jobRef(job, `gate/${asPart(branch)}`),
  };
}

/** A pattern for every job's claim on a branch. */
export function anyClaim(branch: string): string {
  return `refs/holdfast/*/base/${asPart(branch)}`;
}

/** The object that each name stands for, if any. Unlike `for-each-ref`, it reads no ref but those named. */
export async function resolveAll(place: Place, names: string[]): Promise<(string | undefined)[]> {
  const input = names.map((name) => `${name}\n`).join('');
  const lines = (await git(place, ['cat-file', '--batch-check=%(objectname)'], { input })).split('\n');
  return lines.map((line) => (/^[0-9a-f]+$/.test(line) ? line : undefined));
}

export async function listRefs(place: Place, patterns: string[]): Promise<string[]> {
  return (await git(place, ['for-each-ref', '--format=%(refname)', ...patterns])).split('\n').filter(Boolean);
}

export async function isAncestor(place: Place, commit: string, of: string | undefined): Promise<boolean> {
  if (of === undefined) return false;
  if (commit === of) return true;
  const script = 'if git merge-base --is-ancestor "$1" "$2"; then echo yes; else [ $? = 1 ] || exit 128; fi';
  return (await run(place, script, [commit, of])).length > 0;
}

/** Clears what a killed git left on refs that are about to be written. It belongs in the REFS turn. */
export async function unlockRefs({ common }: Repository, refs: string[]): Promise<void> {
  for (const ref of refs) {
    const lock = join(common, `${ref}.lock`);
    if (!ref.startsWith('refs/holdfast/')) await outwaitLock(lock);
    else if (existsSync(lock)) rmSync(lock, { force: true });
  }
}

/** Writes one ref after another. Git's transactions over several refs are not atomic under a kill; an order is. */
export function inOrder(commands: string[]): string {
  return commands.map((command) => `start\n${command}\ncommit\n`).join('');
}

export async function deleteRefs(repository: Repository, refs: string[]): Promise<void> {
  if (refs.length === 0) return;
  await unlockRefs(repository, refs);
  const input = inOrder([refs.map((ref) => `delete ${ref}`).join('\n')]);
  await git(repository, ['update-ref', '--stdin'], { input });
}
