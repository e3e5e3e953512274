import { z } from 'zod';
import { name, next, page, paged, wait } from '../../contract/basics.js';
import {
  scheduleView,
  taskOutputPage,
  taskSummary,
  taskView,
  type ScheduleView,
} from '../../contract/tasks.js';
import { deleteSchedule, summarizeSchedule } from '../../schedules/records.js';
import { found } from '../../store/errors.js';
import { schedulesPage, tasksPage } from '../../store/lists.js';
import { findSchedule } from '../../store/schedules.js';
import type { Schedule, Task } from '../../store/tables/tasks.js';
import { findTask } from '../../store/tasks.js';
import { topic } from '../../store/topics.js';
import { watchStore } from '../../store/watch.js';
import { readPageOnHost, viewTaskOnHost } from '../../tasks/host-requests.js';
import { summarizeTask } from '../../tasks/views.js';
import { route, type Api, type Route } from '../route.js';

const listing = z.object({
  ...page,
  session: name.optional().describe('Only this session and its sub-agents'),
});

export const taskRoutes: Route[] = [
  route({
    id: 'listTasks',
    method: 'GET',
    path: '/v1/tasks',
    summary: 'List background tasks',
    agents: 'scoped',
    query: listing,
    response: z.object({ tasks: z.array(taskSummary), next }),
    async handle({ store: { db } }, { query, caller: { agent } }) {
      const fetched = await tasksPage(db, { ...query, owner: agent?.owner });
      const { rows, ...more } = paged(fetched, query.limit, ({ id }) => id);
      return { tasks: rows.map(summarizeTask), ...more };
    },
  }),
  route({
    id: 'getTask',
    method: 'GET',
    path: '/v1/tasks/:id',
    summary: 'Get a task, or wait for it',
    agents: 'task',
    query: z.object({ wait: wait.describe('Milliseconds to wait for the task to end') }),
    response: taskView,
    async handle(api, { params: { id }, query, signal }) {
      const hasEnded = async (): Promise<true | undefined> =>
        (await taskOf(api, id)).status !== 'running' || undefined;
      if (query.wait > 0) {
        const topics = [topic('task.finished', (await taskOf(api, id)).sessionId)];
        await watchStore(api.store, hasEnded, { topics, timeoutMs: query.wait, signal });
      }
      return viewTaskOnHost(api, await taskOf(api, id));
    },
  }),
  route({
    id: 'readTaskOutput',
    method: 'GET',
    path: '/v1/tasks/:id/output',
    summary: "Read a task's output, or wait for more",
    agents: 'task',
    query: z.object({
      offset: z.coerce.number().int().min(0).default(0).describe('The `nextOffset` of the page before'),
      wait: wait.describe('Milliseconds to wait for output'),
    }),
    response: taskOutputPage,
    handle: async (api, { params, query, signal }) =>
      readPageOnHost(api, await taskOf(api, params.id), query, signal),
  }),
  route({
    id: 'stopTask',
    method: 'POST',
    path: '/v1/tasks/:id/stop',
    summary: 'End a task and all that it started',
    agents: 'task',
    response: taskView,
    handle: async (api, { params }) => viewTaskOnHost(api, await taskOf(api, params.id), { stop: true }),
  }),
  route({
    id: 'listSchedules',
    method: 'GET',
    path: '/v1/schedules',
    summary: 'List schedules',
    agents: 'scoped',
    query: listing,
    response: z.object({ schedules: z.array(scheduleView), next }),
    async handle({ store: { db } }, { query, caller: { agent } }) {
      const fetched = await schedulesPage(db, { ...query, owner: agent?.owner });
      const { rows, ...more } = paged(fetched, query.limit, ({ id }) => id);
      return { schedules: rows.map(viewSchedule), ...more };
    },
  }),
  route({
    id: 'deleteSchedule',
    method: 'DELETE',
    path: '/v1/schedules/:id',
    summary: 'Delete a schedule',
    agents: 'schedule',
    response: scheduleView,
    handle: ({ store }, { params: { id } }) =>
      store.write(async (tx) => {
        const schedule = found(await findSchedule(tx.db, id), 'schedule', id);
        await deleteSchedule(tx, schedule);
        return viewSchedule(schedule);
      }),
  }),
];

async function taskOf({ store }: Api, id: string): Promise<Task> {
  return found(await findTask(store.db, id), 'task', id);
}

function viewSchedule(schedule: Schedule): ScheduleView {
  return { ...summarizeSchedule(schedule), session: schedule.sessionId };
}
