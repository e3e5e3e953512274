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

/** The first time after `after` at which the zone's clock shows what the schedule names. */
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
  for (let time = (Math.floor(after / 1000) + 1) * 1000; ;) {
    const parts = clock.formatToParts(time).map(({ type, value }) => [type, value.toUpperCase()] as const);
    const skip = secondsToSkip(parsed, Object.fromEntries(parts));
    if (skip === 0) return time;
    time += skip * 1000;
  }
}

function secondsToSkip(cron: Cron, shown: Record<string, string>): number {
  const [hour, minute, second] = [Number(shown.hour), Number(shown.minute), Number(shown.second)];
  const isToday =
    cron.month.includes(MONTHS.indexOf(shown.month ?? '') + 1) &&
    cron.days.some(
      ({ dayOfMonth, dayOfWeek }) =>
        dayOfMonth.includes(Number(shown.day)) && dayOfWeek.includes(WEEKDAYS.indexOf(shown.weekday ?? '')),
    );
  const restOfHour = 3600 - minute * 60 - second;
  // It stops short of midnight, which a change of the clocks may bring forward.
  if (!isToday) return restOfHour + Math.max(0, 21 - hour) * 3600;
  if (!cron.hour.includes(hour)) return restOfHour;
  if (!cron.minute.includes(minute)) return 60 - second;
  return (cron.second.find((one) => one >= second) ?? 60) - second;
}
