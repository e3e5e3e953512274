// Makes a checkout ready to run: packages, the build, and a Temporal server for tests. It does only what is
// missing or stale. With --force it builds in any case, checks types too, and leaves the server alone.
import { fileURLToPath } from 'node:url';
import { build } from './build.js';
import { installPackages } from './packages.js';
import { provideServer } from './server.js';
import { takeTurn } from './turn.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const force = process.argv.includes('--force');

try {
  await takeTurn(root, async () => {
    installPackages(root);
    await build(root, { force });
  });
  if (!force) await provideServer(root);
} catch (error) {
  console.error(`Setup failed: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
