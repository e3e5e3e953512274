// One repair of the service, for the supervisor whose pid is the argument.
import { locateHome } from '../../config/home.js';
import { packageRoot } from '../../config/installation.js';
import { liveRecords } from '../../processes/records.js';
import { runsOtherBuild } from './outdated.js';
import { abortOnSignals } from './supervise.js';
import { repair } from './up.js';

const home = locateHome();
const signal = abortOnSignals();
try {
  // The old parts are stopped only for a build that loads, with its packages, under this Node.
  if (liveRecords(home).some((record) => runsOtherBuild(record, packageRoot()))) await import('./worker.js');
  await repair(home, process.env, Number(process.argv[2]), signal);
} catch (error) {
  if (!signal.aborted) console.error(error instanceof Error ? error.message : String(error));
  process.exit(1);
}
process.exit(0);
