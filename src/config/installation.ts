import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

let folder: string | undefined;

/** The package's folder. It is remembered, since an upgrade takes it away for a while. */
export function packageRoot(): string {
  // The package names itself, so this holds both for the sources and for the build, which is a folder deeper.
  return (folder ??= dirname(createRequire(import.meta.url).resolve('holdfast/package.json')));
}

/** The path of a file of the build, such as `worker.js`. */
export function builtFile(name: string, root: string = packageRoot()): string {
  return join(root, 'dist', name);
}

export interface Installation {
  /** The package's folder. */
  root: string;
  /** The folder that has its dependencies beside other packages, if they are not in `root`. */
  sharedPackages?: string;
}

let installation: Installation | undefined;

export function locateInstallation(): Installation {
  if (installation) return installation;
  const root = packageRoot();
  const dependency = createRequire(import.meta.url).resolve('@temporalio/worker');
  const packages = dependency.replace(/(?<=\/node_modules)\/.*/, '');
  return (installation = { root, sharedPackages: dependency.startsWith(`${root}/`) ? undefined : packages });
}

export function installedVersion(): string {
  return (JSON.parse(readFileSync(join(packageRoot(), 'package.json'), 'utf8')) as { version: string })
    .version;
}

/** Names the build that is installed now, since a checkout is rebuilt without a new version. Undefined during a build. */
export function installedBuild(root: string = packageRoot()): string | undefined {
  try {
    return readFileSync(builtFile('build.id', root), 'utf8') || undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
