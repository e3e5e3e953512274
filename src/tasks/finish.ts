// A task's end goes from its spool to the store once, whoever sees it first.
import { catchUpCheckpoints } from '../checkpoints/record.js';
import { checkSeal } from '../config/seals.js';
import { sendNote } from '../lifecycle/mailbox.js';
import { commandState, type CommandEnd } from '../processes/command.js';
import { spoolOf } from '../runtime/paths.js';
import type { Service } from '../runtime/service.js';
import { withdrawApprovals } from '../store/approvals.js';
import { emit } from '../store/events.js';
import { fromJson } from '../store/json.js';
import { deleteTaskNote } from '../store/notes.js';
import { wake, wakeWaiters } from '../store/outbox.js';
import { getSession } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import type { Task } from '../store/tables/tasks.js';
import { findTask, updateTask } from '../store/tasks.js';
import { scrubTask } from './mask.js';

/** Announced when the task ends. */
export function taskTopic(id: string): string {
  return `task:${id}`;
}

/** The task as it stands now, with its end recorded if its spool has one. */
export async function refreshTask(service: Service, task: Task): Promise<Task> {
  if (task.status !== 'running') return task;
  const state = commandState(spoolOf(service, task.callKey));
  if (state.kind === 'running') return task;
  // A task begins with a claimed spool, so an empty one was lost.
  const end: CommandEnd = state.kind === 'unstarted' ? { kind: 'interrupted' } : state;
  // A deletion leaves no time behind, so one that a person makes later would be laid to the command.
  checkSeal(service.home.root, spoolOf(service, task.callKey));
  await scrubTask(service, task);
  const ended = await service.store.write((tx) => finishTask(tx, task.id, end));
  // What changes from now on is not the task's work.
  if (ended) await catchUpCheckpoints(service, (await getSession(service.store.db, ended.sessionId)).rootId);
  return ended ?? task;
}

export async function finishTask(tx: Tx, id: string, end: CommandEnd): Promise<Task | undefined> {
  const open = await findTask(tx.db, id);
  if (open?.status !== 'running') return open;
  const changes = { ...outcomeOf(end), finishedAt: Date.now() };
  await updateTask(tx, id, changes);
  const task = { ...open, ...changes };
  const session = await getSession(tx.db, task.sessionId);
  const { status, exitCode } = task;
  await emit(tx, { session }, { type: 'task.finished', task: id, status, exitCode: exitCode ?? undefined });
  await withdrawApprovals(tx, { callKey: task.callKey }, 'its task has ended');
  await wakeWaiters(tx, taskTopic(id));
  await wake(tx, id);
  if (task.stoppedBy !== 'tool') {
    // A person who stops a task does not mean to set the model going.
    const wakes = session.parentId === null && task.stoppedBy === null;
    await sendNote(tx, session, { sender: 'task', text: noteOf(task), wakes });
  }
  return task;
}

function outcomeOf(end: CommandEnd): Pick<Task, 'status' | 'exitCode'> {
  if (end.kind !== 'exited') return { status: end.kind, exitCode: null };
  return { status: end.exitCode === 0 ? 'completed' : 'failed', exitCode: end.exitCode };
}

/** Takes back the note of a task's end from a session that has just learnt of that end in another way. */
export async function withdrawNote(tx: Tx, task: Task, sessionId: string): Promise<void> {
  await deleteTaskNote(tx, sessionId, noteOf(task));
}

function noteOf(task: Task): string {
  return `${describeTask(task)} It ran: ${fromJson(task.summary)}\nTaskOutput has its output.`;
}

export function describeTask({ id, status, exitCode, stoppedBy }: Task): string {
  switch (status) {
    case 'running':
      return `Task ${id} is still running.`;
    case 'completed':
    case 'failed':
      return `Task ${id} ${status}. Exit code ${exitCode}.`;
    case 'timeout':
      return `Task ${id} reached its deadline and was ended.`;
    case 'stopped':
      return `Task ${id} was stopped${stoppedBy === 'person' ? ' by the user' : ''}.`;
    case 'interrupted':
      return (
        `Task ${id} was interrupted: the machine restarted or is gone, or its supervisor was killed. ` +
        'Its outcome is unknown, and it was not run again.'
      );
  }
}
