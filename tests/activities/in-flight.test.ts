import { MockActivityEnvironment } from '@temporalio/testing';
import { pino } from 'pino';
import { expect, it } from 'vitest';
import { InFlight } from '../../src/activities/in-flight.js';
import { readTuning } from '../../src/config/tuning.js';

/** A stage that reads a value, waits to be let through, and answers with what it read. */
function slowStage() {
  const state = { value: 'old', runs: 0, release: () => {} };
  const gate = new Promise<void>((resolve) => (state.release = resolve));
  const inFlight = new InFlight(readTuning({ HOLDFAST_PROMOTE_AFTER_MS: '1' }), pino({ enabled: false }));
  const activity = inFlight.activity('stage', async () => {
    const seen = state.value;
    state.runs += 1;
    await gate;
    return seen;
  });
  return { state, run: (isLocal: boolean) => new MockActivityEnvironment({ isLocal }).run(activity, 'id') };
}

it('lets a regular activity attach to the work that a local one began', async () => {
  const { state, run } = slowStage();
  expect(await run(true)).toBe('slow');
  const attached = run(false);
  await new Promise(setImmediate);
  state.release();
  expect([await attached, state.runs]).toEqual(['old', 1]);
});

it('never answers a later local activity with what was read before it began', async () => {
  const { state, run } = slowStage();
  await run(true);
  state.value = 'new';
  expect(await run(true)).toBe('slow');
  const attached = run(false);
  state.release();
  expect(await attached).toBe('new');
});
