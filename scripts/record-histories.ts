// Records the histories that tests/workflows/replay.test.ts replays. See docs/upgrades.md.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import type { Client } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { HoldfastClient } from '../src/client/index.js';
import { createTestService } from '../tests/support/service.js';
import { SCENARIOS, type Scenario, type Stage } from './history-scenarios.js';

const FOLDER = fileURLToPath(new URL('../tests/fixtures/histories/', import.meta.url));
/** Fields that name a process, a machine or a build. Replay reads none of them. */
const PERSONAL = /identity$|^(binaryChecksum|buildId|workerVersion|stackTrace)$/i;

const { values: options } = parseArgs({
  options: { tag: { type: 'string' }, overwrite: { type: 'boolean' } },
});
if (!/^[\w-]+$/.test(options.tag ?? 'none')) throw new Error('--tag takes letters, digits, - and _');
const fileOf = (name: string): string => `${FOLDER}${name}${options.tag ? `.${options.tag}` : ''}.json`;
const wanted = Object.entries(SCENARIOS).filter(([name]) => options.overwrite || !existsSync(fileOf(name)));

if (wanted.length === 0) console.log('Every scenario has a recording. Pass --tag NAME to record them again.');
else await recordAll();

async function recordAll(): Promise<void> {
  const service = createTestService({ env: { HOLDFAST_HISTORY_EVENTS: '60' } });
  try {
    const holdfast = new HoldfastClient(await service.endpoint());
    const temporal = await service.temporal();
    mkdirSync(FOLDER, { recursive: true });
    for (const [name, scenario] of wanted) {
      const stage: Stage = { holdfast, temporal, session: name, cwd: service.project({ 'a.txt': 'a\n' }) };
      writeFileSync(fileOf(name), await record(temporal, scenario, await scenario.play(stage)));
      console.log(`Recorded ${name}`);
    }
  } finally {
    await service.dispose();
  }
}

async function record(temporal: Client, scenario: Scenario, workflowId: string): Promise<string> {
  const latest = temporal.workflow.getHandle(workflowId);
  if (scenario.run !== 'open') await latest.result();
  const firstRun = (await latest.describe()).raw.workflowExecutionInfo?.firstRunId ?? undefined;
  const handle = scenario.run === 'first' ? temporal.workflow.getHandle(workflowId, firstRun) : latest;
  const { events } = JSON.parse(historyToJSON(await handle.fetchHistory()), anonymous) as {
    events: object[];
  };
  const text = `{"events":[\n${events.map((event) => JSON.stringify(event)).join(',\n')}\n]}\n`;
  const missing = scenario.shows.find((word) => !text.includes(word));
  if (missing)
    throw new Error(
      `The history of ${workflowId} has no ${missing}, so it does not show what it is meant to`,
    );
  const decoded = text.replace(/"data":"([^"]*)"/g, (_, data: string) =>
    Buffer.from(data, 'base64').toString(),
  );
  const leak = [`@${hostname()}`, `${tmpdir()}/`, `${process.cwd()}/`].find((word) => decoded.includes(word));
  if (leak) throw new Error(`The history of ${workflowId} still holds ${leak}`);
  return text;
}

function anonymous(key: string, value: unknown): unknown {
  if (PERSONAL.test(key)) return undefined;
  return /taskQueue$/i.test(key) && typeof value === 'object' ? { name: 'host' } : value;
}
