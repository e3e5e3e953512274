import { HoldfastClient, type TurnRequest, type TurnView } from '../../src/client/index.js';
import type { Environment } from '../../src/config/home.js';
import { startMockModel, type MockModel, type Script } from '../../tests/support/mock-model/index.js';
import { createTestService, type TestService } from '../../tests/support/service.js';
import { withCleanUp } from './clean-up.js';

/** A fraction that shrinks the long benchmarks, for a quick look. */
export const SCALE = Number(process.env.BENCH_SCALE ?? 1);

export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);

export interface Rig {
  service: TestService;
  mock: MockModel;
  client: HoldfastClient;
  /** Runs a turn to its end, and throws unless it and all its calls went well. */
  turn(request: TurnRequest): Promise<TurnView>;
}

/** A throwaway service, and a model that plays the script. */
export async function withRig(
  script: Script,
  work: (rig: Rig) => Promise<void>,
  env: Environment = {},
): Promise<void> {
  const mock = await startMockModel(script, { keepRequests: false });
  const service = createTestService({ env: { ...mock.env, ...env } });
  const cleanUp = (): Promise<void> => service.dispose().then(mock.close);
  await withCleanUp(cleanUp, async () => {
    const client = new HoldfastClient(await service.endpoint());
    const turn = async (request: TurnRequest): Promise<TurnView> => {
      const ended = await client.turns.wait((await client.turns.submit(request)).turn);
      const trouble = ended.error ?? ended.stopped ?? ended.results.find(({ isError }) => isError)?.content;
      if (trouble) throw new Error(`The turn did not go well: ${JSON.stringify(trouble)}`);
      return ended;
    };
    await work({ service, mock, client, turn });
  });
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** `BENCH_ONLY` is a regular expression, which picks cases of a benchmark by their names. */
export function isChosen(name: string): boolean {
  return new RegExp(process.env.BENCH_ONLY ?? '').test(name);
}
