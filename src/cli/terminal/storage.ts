import { tell } from './output.js';

const LOOK_EVERY_MS = 2000;

/** For as long as the command runs, says when the service's storage stops all work, and when that is over. */
export function watchStorage(look: () => Promise<string | undefined>): void {
  let told: string | undefined;
  const report = (fault: string | undefined): void => {
    if (fault !== told) tell(fault ?? 'The service can work again.');
    told = fault;
  };
  // Whatever the command waits for says when the service is away.
  setInterval(() => void look().then(report, () => undefined), LOOK_EVERY_MS).unref();
}
