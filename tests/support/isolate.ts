// Runs before every test file, so that no test can see the developer's settings or keys.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const home = realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-user-')));
const kept =
  /^(PATH|LANG|TMPDIR|CI|NODE_ENV|VITEST.*|TEST_(STORE|POSTGRES_URL)|(CHROMIUM|GITEA|PGBOUNCER|PWSH)_BIN|GIT(HUB|LAB)_OPENAPI|FORCE_TTY)$/;

for (const name of Object.keys(process.env)) if (!kept.test(name)) delete process.env[name];
process.env.HOME = home;
process.env.HOLDFAST_MANAGED_SETTINGS = join(home, 'managed', 'managed-settings.json');

afterAll(() => rmSync(home, { recursive: true, force: true }));
