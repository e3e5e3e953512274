// Days as someone in a time zone counts them. A day is its number since 1970.
import { InputError } from '../errors/input-error.js';
import { SPENDING_PERIOD_MS } from '../store/tables/spending.js';

const DAY_MS = 86_400_000;
const WEEK_MS = 7 * DAY_MS;

export function dayOfDate(date: string): number {
  return Date.parse(date) / DAY_MS;
}

export function dateOfDay(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

export class Calendar {
  readonly #format: Intl.DateTimeFormat;

  /** @throws {InputError} if there is no such zone. */
  constructor(timeZone: string) {
    try {
      this.#format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
    } catch {
      throw new InputError(
        `${JSON.stringify(timeZone)} is not a time zone. Give a name such as Europe/Berlin or UTC.`,
      );
    }
    if (this.#offsetAt(Date.now()) % SPENDING_PERIOD_MS !== 0)
      throw new InputError(`The time zone ${timeZone} is not a whole number of quarter hours from UTC.`);
  }

  dayAt(time: number): number {
    return Math.floor((time + this.#offsetAt(time)) / DAY_MS);
  }

  /** Searched for, since a change of the clocks may skip midnight. */
  startOf(day: number): number {
    let time = (day - 1) * DAY_MS;
    while (this.dayAt(time) < day) time += SPENDING_PERIOD_MS;
    return time;
  }

  /** The offset from UTC at `first`, and each change of it up to `last`. */
  offsetsBetween(first: number, last: number): { from: number; offsetMs: number }[] {
    let from = first - (first % SPENDING_PERIOD_MS);
    let offsetMs = this.#offsetAt(from);
    const offsets = [{ from, offsetMs }];
    while (from <= last) {
      // No zone changes its clocks and changes them back within a week.
      if (this.#offsetAt(from + WEEK_MS) === offsetMs) from += WEEK_MS;
      else {
        while (this.#offsetAt(from) === offsetMs) from += SPENDING_PERIOD_MS;
        offsets.push({ from, offsetMs: (offsetMs = this.#offsetAt(from)) });
      }
    }
    return offsets;
  }

  #offsetAt(time: number): number {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(this.#format.format(time)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  }
}
