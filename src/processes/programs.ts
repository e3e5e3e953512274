import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Environment } from '../config/home.js';

/** Relative entries are left out: they would run a program from whichever repository the work is in. */
function searchPath(env: Environment): string[] {
  return (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

/** A PATH for Holdfast's own scripts, with the system's programs first. */
export function systemPath(): string {
  return ['/usr/bin', '/bin', ...searchPath(process.env)].join(delimiter);
}

/** Looks on Holdfast's own PATH. Never give it a command's environment. */
export function findProgram(name: string, env: Environment = process.env): string | undefined {
  return searchPath(env)
    .map((folder) => join(folder, name))
    .find(isProgram);
}

let bash: string | undefined;

export function bashPath(): string {
  bash ??= findProgram('bash') ?? '/bin/bash';
  return bash;
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
