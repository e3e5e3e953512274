import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runningService } from '../support/running-service.js';
import { numbered, repository } from './repository.js';

const world = runningService();

it(
  'lands every item exactly once while worker and engine are killed again and again',
  { timeout: 240_000 },
  async () => {
    const files = numbered(40);
    const { git, run, start, landed } = repository(world, files);
    const log = join(world.service.project(), 'runs');
    const spec = {
      task: { run: `echo "$ITEM" >> ${log}; echo "new $ITEM" >> "$ITEM"` },
      verify: 'grep -q new "$ITEM"',
      concurrency: 4,
    };
    await run({ ...spec, branch: 'calm' });

    const id = await start(spec);
    const succeeded = async () => (await world.client.jobs.get(id)).counts.succeeded;
    for (const part of ['worker', 'engine', 'worker', 'worker', 'engine', 'worker'] as const) {
      const before = await succeeded();
      await expect.poll(succeeded, { timeout: 60_000 }).toBeGreaterThanOrEqual(Math.min(before + 2, 40));
      await world.service.kill(part);
      await world.revive();
    }
    expect(await world.client.jobs.wait(id)).toMatchObject({
      status: 'completed',
      counts: { succeeded: 40 },
    });
    expect(landed()).toEqual(Object.keys(files));
    expect(git('rev-parse', 'out^{tree}')).toBe(git('rev-parse', 'calm^{tree}'));
    // Once in each of the two jobs.
    expect(readFileSync(log, 'utf8').trim().split('\n').sort()).toEqual(
      Object.keys(files).flatMap((key) => [key, key]),
    );
  },
);
