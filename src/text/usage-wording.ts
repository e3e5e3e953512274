// How the terminal and the console both word a report of usage.
interface Sum {
  cost?: number;
  unpriced: number;
  estimated: number;
}

const money = new Intl.NumberFormat('en', { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const NO_MODEL = '(not recorded)';
export const NO_JOB = '(no job or script)';

/** A cost that leaves requests out never looks whole, and one that is not nothing never looks like nothing. */
export function describeCost({ cost, unpriced }: Sum): string {
  if (cost === undefined) return 'no price';
  return `${cost > 0 && cost < 0.005 ? '<0.01' : money.format(cost)}${unpriced > 0 ? '+' : ''}`;
}

export function usageCaveats({ unpriced, estimated }: Sum): string[] {
  const requests = (count: number): string =>
    `${count.toLocaleString('en')} request${count === 1 ? '' : 's'}`;
  return [
    unpriced > 0 &&
      `The cost leaves out ${requests(unpriced)} to models with no price. The "prices" setting gives one for later requests.`,
    estimated > 0 && `The tokens of ${requests(estimated)} are estimated, since the server gave no count.`,
  ].filter((caveat) => caveat !== false);
}
