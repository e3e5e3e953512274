import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PERMISSIONS } from './load/calls.js';
import type { Stage } from './load/world.js';

export const PROGRAMS = fileURLToPath(new URL('./programs', import.meta.url));

export function writeSettings(folder: string): Stage['settingsFiles'] {
  const plain = {
    permissions: PERMISSIONS,
    customTools: ['append.mjs', 'deadly.mjs'].map((name) => join(PROGRAMS, name)),
    modelStallMs: 3500,
    // A frozen worker takes its own silence for the model's, so failures come in longer rows than a provider's do.
    maxModelRetries: 30,
  };
  const hook = (when: string): unknown => [
    { matcher: 'Bash|Append|Write|Edit', hooks: [{ type: 'command', command: `hook ${when}` }] },
  ];
  const hooked = { ...plain, hooks: { PreToolUse: hook('pre'), PostToolUse: hook('post') } };
  const files = { plain: join(folder, 'plain.json'), hooked: join(folder, 'hooked.json') };
  writeFileSync(files.plain, JSON.stringify(plain));
  writeFileSync(files.hooked, JSON.stringify(hooked));
  return files;
}
