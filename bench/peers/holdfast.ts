// Holdfast as it ships, through its API. Like every peer, it offers the model one tool and never summarises.
import { join } from 'node:path';
import { HoldfastClient, type TurnView } from '../../src/client/index.js';
import type { Environment } from '../../src/config/home.js';
import { createTestService } from '../../tests/support/service.js';
import { cpuByPart, pidsOf } from '../support/parts.js';
import { bytesUnder } from '../support/processes.js';
import { MODEL } from './agents/serve.js';
import type { Contender, Start } from './contender.js';

const SETTINGS = { contextWindow: 10_000_000, resultBudgetTokens: 10_000_000 };
const LONGEST_WAIT_MS = 60_000;

export const startHoldfast: Start = (modelEnv) => start(modelEnv, SETTINGS);

/** The peers confine nothing. */
export const startUnguarded: Start = (modelEnv) =>
  start(modelEnv, { ...SETTINGS, guard: { enabled: false } });

async function start(modelEnv: Environment, settings: object): Promise<Contender> {
  // The tests' service runs commands bare where no guard works, which would pass for a fast guard here.
  const service = createTestService({ env: { ...modelEnv, HOLDFAST_ALLOW_UNGUARDED: undefined } });
  const folder = service.project({ '.holdfast/settings.json': JSON.stringify(settings) });
  const client = new HoldfastClient(await service.endpoint());
  const request = { model: `anthropic/${MODEL}`, cwd: folder, tools: ['Bash'], allow: ['Bash'], trust: true };
  const running = new Map<string, Promise<string>>();

  async function lastWords(submitted: TurnView): Promise<string> {
    const turn = submitted.status === 'running' ? await client.turns.wait(submitted.turn) : submitted;
    if (turn.status !== 'completed') throw new Error(turn.error ?? turn.status);
    return turn.text ?? '';
  }

  return {
    folder,
    run(key, prompt) {
      const ending = client.turns.submit({ ...request, key, prompt }, LONGEST_WAIT_MS).then(lastWords);
      running.set(key, ending);
      return ending;
    },
    // The caller never lost its turn.
    resume: (key) => running.get(key) ?? Promise.reject(new Error(`${key} was never run`)),
    pids: async () => pidsOf([service], 'worker', 'api', 'supervisor'),
    serverPids: async () => pidsOf([service], 'engine'),
    cpuByPart: () => cpuByPart([service]),
    stored: async () =>
      bytesUnder(service.home.root) -
      bytesUnder(service.home.logs) -
      bytesUnder(join(service.home.root, 'run')),
    async crash() {
      await service.kill('worker');
      await service.up();
    },
    dispose: () => service.dispose(),
  };
}
