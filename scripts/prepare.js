// npm's `prepare`: builds dist/ after an install in a checkout, before `npm pack`, and for an install from git.
import { fileURLToPath } from 'node:url';
import { build } from './build.js';
import { hasBuildTools, installPackages } from './packages.js';
import { takeTurn } from './turn.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const { npm_config_omit: omitted = '', npm_command: command = '', NODE_ENV } = process.env;
const wantsNoTools =
  ['ci', 'install'].includes(command) && (omitted.includes('dev') || NODE_ENV === 'production');

// Setup holds the turn while it installs, and builds afterwards.
if (!process.env.HOLDFAST_SETUP_INSTALLS && (hasBuildTools(root) || !wantsNoTools)) {
  await takeTurn(root, async () => {
    if (!hasBuildTools(root)) installPackages(root);
    await build(root, { force: false });
  });
}
