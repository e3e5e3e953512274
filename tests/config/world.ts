import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { loadSettings } from '../../src/config/load-settings.js';
import type { Settings, SettingsFlags } from '../../src/config/settings.js';
import { scratch, writeFiles } from '../support/scratch.js';

export const MANAGED = 'etc/managed-settings.json';
export const USER = 'home/.claude/settings.json';
export const PROJECT = 'repo/.claude/settings.json';
export const LOCAL = 'repo/.claude/settings.local.json';

type Files = Record<string, string | Uint8Array | object>;

/** A machine of its own: a home, managed settings, a state folder and a repository. Objects are written as JSON. */
export function world(files: Files = {}) {
  const root = scratch();
  const at = (path: string) => join(root, path);
  const write = (more: Files) => {
    for (const [name, content] of Object.entries(more)) {
      const isRaw = typeof content === 'string' || content instanceof Uint8Array;
      writeFiles(root, { [name]: isRaw ? content : JSON.stringify(content, null, 2) });
    }
  };
  mkdirSync(at('repo/.git'), { recursive: true });
  write(files);
  const env: Record<string, string> = { HOME: at('home'), HOLDFAST_MANAGED_SETTINGS: at(MANAGED) };
  const holdfastHome = at('state');
  const load = (flags: SettingsFlags = {}, cwd = 'repo') =>
    loadSettings({ cwd: at(cwd), flags, env, holdfastHome });
  const git = (cwd: string, ...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.test', ...args], {
      cwd: at(cwd),
      stdio: 'pipe',
    });
  return { at, write, env, holdfastHome, load, git };
}

export function rulesOf(settings: Settings) {
  return settings.rules.map(({ behavior, text }) => `${behavior} ${text}`);
}

export function hookOn(event: string, hook: object, matcher?: unknown) {
  return { hooks: { [event]: [{ matcher, hooks: [hook] }] } };
}
