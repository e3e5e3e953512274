import type { Home } from '../config/home.js';
import { liveRecords, type ProcessRecord } from '../processes/records.js';

const LOOK_EVERY_MS = 250;
/** For the answers that were on their way when the engine ended, which the SDK sends again. */
const SETTLE_MS = 1500;

/**
 * Calls `onLoss` when tasks may have been lost: another worker of the home has ended, or the engine was started
 * again. Of several workers only one hears of the first. Returns the function that stops it.
 */
export function watchForLosses(home: Home, onLoss: () => void): () => void {
  let known = liveRecords(home, 'worker', 'engine');
  let settling: NodeJS.Timeout | undefined;

  function look(): void {
    const [before, now] = [known, (known = liveRecords(home, 'worker', 'engine'))];
    const among = (records: ProcessRecord[], { identity }: ProcessRecord): ProcessRecord | undefined =>
      records.find((record) => record.identity.pid === identity.pid);
    const ready = now.filter((record) => record.ready);
    const workers = ready.filter(({ part }) => part === 'worker').map(({ identity }) => identity.pid);
    if (
      Math.min(...workers) === process.pid &&
      before.some((one) => one.part === 'worker' && !among(now, one))
    )
      onLoss();
    if (ready.some((one) => one.part === 'engine' && !among(before, one)?.ready)) {
      clearTimeout(settling);
      settling = setTimeout(onLoss, SETTLE_MS).unref();
    }
  }

  const timer = setInterval(() => {
    try {
      look();
    } catch {
      // As when no file can be opened for a moment. The next look sees the same change.
    }
  }, LOOK_EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    clearTimeout(settling);
  };
}
