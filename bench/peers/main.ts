// `npm run bench:peers` measures every contender on every workload. Name some of either to run only those.
import { withCleanUp } from '../support/clean-up.js';
import { describeMachine } from '../support/processes.js';
import { ROUNDS } from '../support/rig.js';
import type { Contender, Start } from './contender.js';
import { startHoldfast, startUnguarded } from './holdfast.js';
import { startModel } from './model/server.js';
import { postgresServer, startPeer, temporalServer } from './peer.js';
import { preparePeers } from './prepare.js';
import { OURS, printRatios, printWorkload, type Results } from './report.js';
import { warmUp, WORKLOADS } from './workloads.js';

const CONTENDERS: Record<string, Start> = {
  holdfast: startHoldfast,
  unguarded: startUnguarded,
  plugin: startPeer({ agent: 'plugin', server: temporalServer }),
  langgraph: startPeer({ agent: 'langgraph' }),
  dbos: startPeer({ agent: 'dbos', server: postgresServer }),
  claude: startPeer({ agent: 'claude', loopsInChildren: true }),
  plain: startPeer({ agent: 'plain' }),
};

const asked = process.argv.slice(2);
const known = [...Object.keys(WORKLOADS), ...Object.keys(CONTENDERS)];
const unknown = asked.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`No workload or contender is named ${unknown.join(' or ')}. There are: ${known.join(', ')}.`);
  process.exit(2);
}

function chosen<T>(all: Record<string, T>): [string, T][] {
  const named = Object.entries(all).filter(([name]) => asked.includes(name));
  return named.length > 0 ? named : Object.entries(all);
}

console.log(describeMachine());
if (chosen(CONTENDERS).some(([name]) => !OURS.includes(name))) await preparePeers();
const model = await startModel();
const contenders = new Map<string, Contender>();
const results: Results = {};
const cleanUp = (): Promise<unknown> => Promise.all([...contenders.values()].map((it) => it.dispose()));
await withCleanUp(cleanUp, async () => {
  for (const [name, start] of chosen(CONTENDERS)) {
    console.error(`Starting ${name}`);
    const contender = await start(model.env);
    contenders.set(name, contender);
    await warmUp(contender, model);
  }
  for (const [workload, measure] of chosen(WORKLOADS)) {
    const outcomes: Results[string] = (results[workload] = {});
    // They take turns, so that a slow minute of the machine falls on all of them.
    for (let round = 0; round < ROUNDS; round += 1) {
      for (const [name, contender] of contenders) {
        const rounds = (outcomes[name] ??= []);
        if (typeof rounds[0] === 'string') continue;
        console.error(`${workload}, round ${round + 1}: ${name}`);
        rounds.push(await measure(contender, model).catch((error: Error) => error.message));
      }
    }
    printWorkload(workload, outcomes);
  }
  printRatios(results);
}).finally(model.close);
