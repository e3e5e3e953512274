import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { readTuning } from '../../src/config/tuning.js';
import { Patrol } from '../../src/jobs/hosts/patrol.js';
import { ON_POSTGRES } from '../support/store.js';
import { storedSession } from '../tasks/in-process.js';

async function rousedPatrol() {
  const { service } = await storedSession();
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const patrol = new Patrol(service, readTuning({}));
  patrol.rouse();
  return patrol;
}

describe.skipIf(ON_POSTGRES)('the patrol of a lone machine', () => {
  it('keeps no timer once it has found no pool job, until it is roused', async () => {
    const patrol = await rousedPatrol();
    vi.advanceTimersToNextTimer();
    await expect.poll(() => vi.getTimerCount()).toBe(0);
    patrol.rouse();
    expect(vi.getTimerCount()).toBe(1);
  });

  it('is not set going again once it is stopped', async () => {
    const patrol = await rousedPatrol();
    patrol.stop();
    patrol.rouse();
    expect(vi.getTimerCount()).toBe(0);
  });
});
