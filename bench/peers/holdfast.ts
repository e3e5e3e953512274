// Holdfast as it ships, through its API. Like every peer, it offers the model one tool and never summarises.
import { join } from 'node:path';
import { HoldfastClient, type TurnView } from '../../src/client/index.js';
import { createTestService } from '../../tests/support/service.js';
import { bytesUnder } from '../support/processes.js';
import { MODEL } from './agents/serve.js';
import type { Start } from './contender.js';

const SETTINGS = { contextWindow: 10_000_000, resultBudgetTokens: 10_000_000 };
const LONGEST_WAIT_MS = 60_000;

export const startHoldfast: Start = async (modelEnv) => {
  const service = createTestService({ env: modelEnv });
  const folder = service.project({ '.holdfast/settings.json': JSON.stringify(SETTINGS) });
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
    async pids() {
      const { api, workers } = await service.status();
      return [...workers, ...(api ? [api] : [])].map(({ pid }) => pid);
    },
    serverPids: async () => [(await service.status()).engine?.pid ?? []].flat(),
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
};
