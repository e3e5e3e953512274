// Makes Temporal agree with the store about one schedule. Temporal gets its id and its times, and nothing else.
import {
  DAYS_OF_WEEK,
  MONTHS,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type CalendarSpec,
  type Client,
} from '@temporalio/client';
import type { Store } from '../store/store.js';
import { findSchedule, type Schedule } from '../store/tasks.js';
import { parseCron } from '../tasks/schedules/cron.js';
import { CATCH_UP_MS } from '../tasks/schedules/fire.js';
import { abandonSchedule } from '../tasks/schedules/records.js';
import type { WorkflowInput } from '../workflows/protocol.js';

export interface StartOptions {
  taskQueue: string;
  workflowTaskTimeout: number;
  args: [WorkflowInput];
}

export async function syncSchedule(
  store: Store,
  client: Client,
  id: string,
  start: StartOptions,
): Promise<void> {
  const schedule = await findSchedule(store.db, id);
  if (schedule) await create(store, client, schedule, start);
  // Looked for again, since the mail of its deletion may have overtaken this.
  if (await findSchedule(store.db, id)) return;
  try {
    await client.schedule.getHandle(id).delete();
  } catch (error) {
    if (!(error instanceof ScheduleNotFoundError)) throw error;
  }
}

async function create(store: Store, client: Client, schedule: Schedule, start: StartOptions): Promise<void> {
  try {
    await client.schedule.create({
      scheduleId: schedule.id,
      spec: { calendars: calendarsOf(schedule), timezone: schedule.timeZone },
      action: { type: 'startWorkflow', workflowType: 'firing', workflowId: schedule.id, ...start },
      policies: { overlap: 'SKIP', catchupWindow: CATCH_UP_MS },
    });
  } catch (error) {
    if (error instanceof ScheduleAlreadyRunning) return;
    // The client's word for an invalid argument, such as a time zone that the server does not know.
    if (!(error instanceof TypeError)) throw error;
    await store.write((tx) => abandonSchedule(tx, schedule.id, error.message));
  }
}

function calendarsOf({ cron }: Schedule): CalendarSpec[] {
  const { days, month, ...time } = parseCron(cron);
  return days.map(({ dayOfMonth, dayOfWeek }) => ({
    ...time,
    dayOfMonth,
    month: MONTHS.filter((_, index) => month.includes(index + 1)),
    dayOfWeek: DAYS_OF_WEEK.filter((_, index) => dayOfWeek.includes(index)),
  }));
}
