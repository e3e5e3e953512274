// Installs the peers, and compiles their agents so that no TypeScript loader counts against them.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';

const here = import.meta.dirname;

export function builtAgent(name: string): string {
  return join(here, 'dist', `${name}.js`);
}

export async function preparePeers(): Promise<void> {
  const installed = join(here, 'node_modules', '.package-lock.json');
  if (
    !existsSync(installed) ||
    statSync(installed).mtimeMs < statSync(join(here, 'package-lock.json')).mtimeMs
  )
    await execa('npm', ['ci', '--no-audit', '--no-fund'], { cwd: here, stdio: 'inherit' });
  await build({
    entryPoints: readdirSync(join(here, 'agents')).map((file) => join(here, 'agents', file)),
    outdir: join(here, 'dist'),
    format: 'esm',
  });
  await execa(process.execPath, [builtAgent('plugin-bundler')], { stdio: 'inherit' });
}
