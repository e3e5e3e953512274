import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { git } from '../../support/git.js';

/** A checkout and its bare `origin`, which notes in the ledger each time that a branch moves. */
export async function createRepositories(
  folder: string,
  ledger: string,
): Promise<{ repo: string; remote: string }> {
  const [repo, remote] = [join(folder, 'repo'), join(folder, 'remote.git')];
  for (const path of [repo, remote]) mkdirSync(path);
  await git(remote, 'init', '-q', '--bare', '-b', 'main');
  await git(repo, 'init', '-q', '-b', 'main');
  await git(repo, 'config', 'user.name', 'chaos');
  await git(repo, 'config', 'user.email', 'chaos@example.com');
  await git(repo, 'commit', '-q', '--allow-empty', '-m', 'Begin');
  await git(repo, 'remote', 'add', 'origin', remote);
  await git(repo, 'push', '-q', 'origin', 'main');
  // A part's push is slow on both sides of its effect, so that faults fall there.
  const hook = `#!/usr/bin/env bash
while read -r _ _ ref; do
  [[ $ref == refs/heads/publish-* ]] || continue
  [[ $0 == *pre-receive ]] || echo "$EPOCHREALTIME push \${ref#refs/heads/} $$" >>${JSON.stringify(ledger)}
  sleep "0.$((RANDOM % 5))"
done
`;
  mkdirSync(join(remote, 'hooks'), { recursive: true });
  for (const name of ['pre-receive', 'post-receive'])
    writeFileSync(join(remote, 'hooks', name), hook, { mode: 0o755 });
  return { repo, remote };
}
