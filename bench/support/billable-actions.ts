// Temporal Cloud's Actions in a history, by the rules of https://docs.temporal.io/cloud/actions.
// Heartbeats of activities and queries are billed too, and leave no event.
import type { WorkflowHandle } from '@temporalio/client';

type HistoryEvent = NonNullable<Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events']>[number];

const MOST_BILLED_LOCAL_RETRIES = 100;

/** By kind. A child costs two: one here for the intent, and one in its own history for its start. */
export function billableActions(events: HistoryEvent[]): Record<string, number> {
  const count = (kind: keyof HistoryEvent): number => events.filter((event) => event[kind]).length;
  const sum = (measure: (event: HistoryEvent) => number): number =>
    events.reduce((total, event) => total + measure(event), 0);
  const tasksWithMarkers = events.flatMap(
    (event) => event.markerRecordedEventAttributes?.workflowTaskCompletedEventId?.toString() ?? [],
  );
  return {
    starts: count('workflowExecutionStartedEventAttributes'),
    children: count('startChildWorkflowExecutionInitiatedEventAttributes'),
    activities: count('activityTaskScheduledEventAttributes'),
    retries: sum((event) => (event.activityTaskStartedEventAttributes?.attempt ?? 1) - 1) + sum(localRetries),
    'tasks with local activities': new Set(tasksWithMarkers).size,
    'task heartbeats': countTaskHeartbeats(events),
    timers: count('timerStartedEventAttributes'),
    signals: count('workflowExecutionSignaledEventAttributes'),
    updates:
      count('workflowExecutionUpdateAcceptedEventAttributes') +
      count('workflowExecutionOptionsUpdatedEventAttributes') +
      count('upsertWorkflowSearchAttributesEventAttributes'),
  };
}

function localRetries({ workflowTaskCompletedEventAttributes: task }: HistoryEvent): number {
  return Math.min(
    task?.meteringMetadata?.nonfirstLocalActivityExecutionAttempts ?? 0,
    MOST_BILLED_LOCAL_RETRIES,
  );
}

/** A task that follows another with nothing but markers between them was asked for by the worker, to gain time. */
function countTaskHeartbeats(events: HistoryEvent[]): number {
  const others = events.filter((event) => !event.markerRecordedEventAttributes);
  return others.filter(
    (event, index) =>
      event.workflowTaskScheduledEventAttributes && others[index - 1]?.workflowTaskCompletedEventAttributes,
  ).length;
}
