import { InputError } from '../../config/input-error.js';
import type { Schedule } from '../../store/tasks.js';
import { MONTHS, parseCron, WEEKDAYS, type Cron } from './cron.js';

/**
 * The zone's proper name; the machine's own if none is given.
 * @throws {InputError} if there is no such zone.
 */
export function resolveTimeZone(timeZone: string | undefined): string {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone }).resolvedOptions().timeZone ?? 'UTC';
  } catch {
    throw new InputError(
      `There is no time zone ${JSON.stringify(timeZone)}. Give an IANA name, such as Europe/Paris or UTC.`,
    );
  }
}

/** The rarest date, 29 February on a given weekday, comes round within this. */
const HORIZON_MS = 41 * 366 * 86_400_000;

/**
 * The first time after `after` at which the zone's clock shows what the schedule names.
 * @throws {InputError} if there is none, because the clocks skip every one.
 */
export function nextTime({ cron, timeZone }: Pick<Schedule, 'cron' | 'timeZone'>, after: number): number {
  const parsed = parseCron(cron);
  const clock = new Intl.DateTimeFormat('en-US', {
    timeZone,
    hourCycle: 'h23',
    month: 'short',
    weekday: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: 'numeric',
    second: 'numeric',
  });
  for (let time = (Math.floor(after / 1000) + 1) * 1000; time < after + HORIZON_MS;) {
    const parts = clock.formatToParts(time).map(({ type, value }) => [type, value.toUpperCase()] as const);
    const skip = secondsToSkip(parsed, Object.fromEntries(parts));
    if (skip === 0) return time;
    time += skip * 1000;
  }
  throw new InputError(`cron would never fire: the clocks in ${timeZone} skip every time that it names.`);
}

function secondsToSkip(cron: Cron, shown: Record<string, string>): number {
  const [hour, minute, second] = [Number(shown.hour), Number(shown.minute), Number(shown.second)];
  const isThisMonth = cron.month.includes(MONTHS.indexOf(shown.month ?? '') + 1);
  const isToday =
    isThisMonth &&
    cron.days.some(
      ({ dayOfMonth, dayOfWeek }) =>
        dayOfMonth.includes(Number(shown.day)) && dayOfWeek.includes(WEEKDAYS.indexOf(shown.weekday ?? '')),
    );
  const restOfHour = 3600 - minute * 60 - second;
  if (!isThisMonth && Number(shown.day) < 27) return (27 - Number(shown.day)) * 86_400;
  // It stops short of midnight, which a change of the clocks may bring forward.
  if (!isToday) return restOfHour + Math.max(0, 21 - hour) * 3600;
  if (!cron.hour.includes(hour)) return restOfHour;
  if (!cron.minute.includes(minute)) return 60 - second;
  return (cron.second.find((one) => one >= second) ?? 60) - second;
}
