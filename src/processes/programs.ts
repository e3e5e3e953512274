import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

/** The worker's own PATH. Relative entries are left out: they would lead into the agent's directory. */
function searchPath(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

/** A PATH for Holdfast's own scripts, with the system's programs first. */
export function systemPath(): string {
  return ['/usr/bin', '/bin', ...searchPath()].join(delimiter);
}

/** Looks on the worker's PATH, never on a command's. */
export function findProgram(name: string): string | undefined {
  return searchPath()
    .map((folder) => join(folder, name))
    .find(isProgram);
}

let bash: string | undefined;

export function bashPath(): string {
  bash ??= findProgram('bash') ?? '/bin/bash';
  return bash;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
