// Parsers for flags that take a number, so that a flag reads the same in every command.
import { InvalidArgumentError } from 'commander';

/** Digits may be grouped, as in 1_000_000. */
export function wholeNumber(text: string): number {
  const value = /^\d+(_\d+)*$/.test(text) ? Number(text.replaceAll('_', '')) : NaN;
  if (Number.isSafeInteger(value)) return value;
  throw new InvalidArgumentError('It takes a whole number.');
}

export function positiveNumber(text: string): number {
  const value = wholeNumber(text);
  if (value > 0) return value;
  throw new InvalidArgumentError('It takes a whole number above zero.');
}

/** In the currency of the `prices` setting, whichever that is. */
export function amount(text: string): number {
  if (/^\d{0,9}\.?\d{1,9}$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It takes an amount above zero, with no currency sign, such as 12.50.');
}
