// Scratch files that the scenes of the console's pictures need.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import type { TestService } from '../tests/support/service.js';

/** A git repository with these files in its one commit. */
export function repository(service: TestService, files: Record<string, string>): string {
  const repo = service.project(files);
  for (const command of [
    'init -qb main',
    'config user.name ci',
    'config user.email ci@example.test',
    'add -A',
    'commit -qm Start',
  ])
    execFileSync('git', command.split(' '), { cwd: repo, env: service.env });
  return repo;
}

/** A settings file that gives a mock model a price. */
export function pricesFor(service: TestService, model: string): string {
  const settings = JSON.stringify({ prices: { [model]: { input: 3, output: 15 } } });
  return join(service.project({ 'settings.json': settings }), 'settings.json');
}
