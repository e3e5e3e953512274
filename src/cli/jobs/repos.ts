import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { HoldfastClient, RepoView } from '../../client/index.js';
import { InputError } from '../../errors/input-error.js';
import { gitOnce } from '../../git/run.js';
import { capped, oneLine } from '../../text/clip.js';
import { formatCount } from '../../text/count.js';
import { nearNames } from '../../text/near-names.js';
import { connect } from '../connect.js';
import { print, printJson, printTable, visible, wantsJson } from '../terminal/output.js';

async function reposOf(client: HoldfastClient, id: string): Promise<RepoView[]> {
  const repos = await client.jobs.repos(id);
  if (repos.length === 0) throw new InputError(`Job ${id} has no \`repos\`.`);
  return repos;
}

export async function printRepos(id: string): Promise<void> {
  const repos = await reposOf(await connect(), id);
  if (wantsJson()) return printJson({ repos });
  printTable(
    ['REPOSITORY', 'STATUS', 'SUCCEEDED', 'UNCHANGED', 'FAILED', 'ID', 'REASON'],
    repos.map(({ name, status, counts, job, reason = '' }) => [
      name,
      status,
      `${formatCount(counts.succeeded)}/${formatCount(counts.total)}`,
      formatCount(counts.unchanged),
      formatCount(counts.failed),
      job,
      capped(oneLine(reason), 200),
    ]),
  );
}

/** It only creates the branch or moves it forward, so nothing of the user's is lost. */
export async function fetchBranch(id: string, name: string): Promise<void> {
  const client = await connect();
  const repo = choose(await reposOf(client, id), name);
  const { branch, bundle } = await client.jobs.bundle(id, repo.position);
  const folder = await mkdtemp(join(tmpdir(), 'holdfast-bundle-'));
  const ref = `refs/heads/${branch}`;
  try {
    await writeFile(join(folder, 'work.bundle'), Buffer.from(bundle, 'base64'));
    await gitOnce(process.cwd(), ['fetch', '--no-tags', join(folder, 'work.bundle'), `${ref}:${ref}`]).catch(
      ({ message }: Error) => {
        const remedy = /non-fast-forward|checked out/.test(message)
          ? `Switch away from your ${branch}, and rename or delete it if it has other commits.`
          : `Run this in a clone of ${repo.source}, after "git fetch".`;
        throw new InputError(`git could not fetch ${branch}. ${remedy}\n${message}`);
      },
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  const commit = await gitOnce(process.cwd(), ['rev-parse', ref]);
  if (wantsJson()) printJson({ repo: repo.name, branch, commit });
  else print(visible(`${branch} is now at ${commit.slice(0, 12)}.`));
}

function choose(repos: readonly RepoView[], written: string): RepoView {
  const repo =
    repos.find(({ name, source }) => name === written || source === written) ??
    repos.find(({ position }) => String(position) === written);
  if (repo) return repo;
  const [near] = nearNames(
    written,
    repos.map(({ name }) => name),
  );
  throw new InputError(
    `The job has no repository ${JSON.stringify(written)}.${near ? ` Did you mean ${near}?` : ''}`,
  );
}
