// A stand-in for a worker: runs the command given as JSON until a test kills it.
import { runCommand } from '../../src/processes/command.js';

await runCommand(JSON.parse(process.argv[2]!));
