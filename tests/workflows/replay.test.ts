import { readdirSync, readFileSync } from 'node:fs';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { beforeAll, expect, test } from 'vitest';
import { builtFile } from '../../src/config/installation.js';
import * as workflows from '../../src/workflows/index.js';

const FOLDER = new URL('../fixtures/histories/', import.meta.url);
const bundle = readFileSync(builtFile('workflow-bundle.js'), 'utf8');
const recordings = readdirSync(FOLDER).map((name) => ({
  workflowId: name,
  history: JSON.parse(readFileSync(new URL(name, FOLDER), 'utf8')),
}));

beforeAll(() => {
  Runtime.install({
    logger: new DefaultLogger('ERROR', () => {}),
    telemetryOptions: { logging: { filter: 'off' } },
  });
});

/** By recording: the name of the error, or `replayed`. */
async function replay(code: string, histories = recordings) {
  const outcomes: Record<string, string> = {};
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowBundle: { code } },
    histories,
  ))
    outcomes[workflowId] = error ? `${error.name}: ${error.message}` : 'replayed';
  return outcomes;
}

test('every workflow type has a recorded history', () => {
  const recorded = recordings.map(
    ({ history }) => history.events[0].workflowExecutionStartedEventAttributes.workflowType.name,
  );
  expect(new Set(recorded)).toEqual(new Set(Object.keys(workflows)));
});

test('every recorded history replays against the built workflows', async () => {
  expect(await replay(bundle)).toEqual(
    Object.fromEntries(recordings.map(({ workflowId }) => [workflowId, 'replayed'])),
  );
});

test('a workflow that was changed without a patch does not replay', async () => {
  // The change: one stage has a new name.
  const changed = bundle.replaceAll("('step', id,", "('advance', id,");
  expect(changed === bundle).toBe(false);
  const approved = recordings.filter(({ workflowId }) => workflowId === 'turn-approved.json');
  expect(await replay(changed, approved)).toEqual({
    'turn-approved.json': expect.stringContaining('DeterminismViolationError'),
  });
});
