import type { Options } from '../config/options.js';
import type { Usage } from './model.js';

/** What one token of each kind costs, in billionths. */
export type Rates = Usage;

export const NANOS = 1e9;
const CACHE_WRITE_FACTOR = 1.25;

/** A cache price that is not given errs on the high side. */
export function ratesOf({ prices }: Pick<Options, 'prices'>, model: string): Rates | undefined {
  const price = prices[model];
  if (!price) return undefined;
  const { input, output, cacheRead = input, cacheWrite = input * CACHE_WRITE_FACTOR } = price;
  const each = NANOS / 1e6;
  return {
    inputTokens: input * each,
    outputTokens: output * each,
    cacheReadTokens: cacheRead * each,
    cacheWriteTokens: cacheWrite * each,
  };
}

export function nanosOf(usage: Usage, rates: Rates): number {
  const kinds = Object.keys(rates) as (keyof Usage)[];
  return Math.round(kinds.reduce((sum, kind) => sum + usage[kind] * rates[kind], 0));
}

export function explainMissingPrice(model: string): string {
  const example = `"prices": {${JSON.stringify(model)}: {"input": 3, "output": 15}}`;
  return `--max-cost needs the price of ${model}. Give it in your settings, for a million tokens: ${example}`;
}
