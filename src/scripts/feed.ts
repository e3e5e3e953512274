// Hands a script the results of its calls, and records what it does with them.
import type { TurnScope } from '../runtime/scope.js';
import { fromJson, toJson } from '../store/json.js';
import { paced } from '../store/paced.js';
import {
  deleteTimer,
  reopenJobCall,
  saveScriptCall,
  undeliveredCalls,
  updateScriptCall,
  type DeliveryRow,
} from '../store/script-calls.js';
import { appendLog, getScript, updateScript, updateScriptTexts, type Script } from '../store/scripts.js';
import type { Db, Store, Tx } from '../store/store.js';
import type { ScriptEnding } from '../store/tables/scripts.js';
import { oneLine, startOf } from '../text/clip.js';
import { deliveryOf, keepProcess, takeProcess } from './processes.js';
import type { ScriptCall, ScriptStep } from './runner/protocol.js';

const DELIVERED_AT_ONCE = 200;
const LABEL_CHARS = 100;

/**
 * False if the script has been given all that there is. Nothing that it does has any effect until it is recorded, so
 * after a crash the same results may be delivered again.
 */
export async function feedScript(
  store: Store,
  run: Script,
  { settings, request }: TurnScope,
): Promise<boolean> {
  const budget = request.limits?.maxTokens ?? null;
  const due = (await nextDeliveries(store.db, run)).map((row) => ({ ...row, budget }));
  if (due.length === 0 && fromJson(run.progress).checkpoint) return false;
  const { process, step: first } = await takeProcess(store.db, run, settings.options.maxScriptAgents);
  let isCurrent = false;
  try {
    const delivered = first ? [] : due;
    const step = first ?? (await process.runner.deliver(delivered.map(deliveryOf)));
    process.deliveries += delivered.length;
    isCurrent =
      (await store.write((tx) => record(tx, run, delivered, step), { session: run.id, script: run.id })) &&
      !step.end;
  } finally {
    if (isCurrent) keepProcess(run.id, process);
    else process.runner.stop();
  }
  return true;
}

async function nextDeliveries(db: Db, run: Script): Promise<DeliveryRow[]> {
  const rows = await undeliveredCalls(db, run.id, run.revision, DELIVERED_AT_ONCE);
  // An edited script must get reused results in their first order too. A gap is a result that it may be about to ask for.
  const gap = rows.findIndex(({ endOrder }, index) => endOrder - index !== rows[0]?.endOrder);
  return gap < 0 ? rows : rows.slice(0, gap);
}

/** False if the run has moved on since it was read. */
async function record(tx: Tx, run: Script, delivered: DeliveryRow[], step: ScriptStep): Promise<boolean> {
  const { id, revision } = run;
  const latest = await getScript(tx.db, id);
  const hasMoved = latest.revision !== revision || latest.progress !== run.progress;
  if (hasMoved || latest.ending !== null || latest.finishedAt !== null) return false;
  tx.maySyncLater = true;
  const before = fromJson(run.progress);
  let delivery = before.checkpoint?.deliveries ?? 0;
  for (const { key, budget } of delivered)
    await updateScriptCall(tx, id, key, { delivery: (delivery += 1), budget });
  for await (const call of paced(step.calls)) await recordCall(tx, run, call);
  for (const number of step.cleared) await deleteTimer(tx, id, revision, number);
  const entries = step.notes.map(
    ({ kind, text }) => ({ kind: kind === 'error' ? 'notice' : kind, text }) as const,
  );
  await appendLog(tx, id, entries);
  const phase = step.notes.findLast(({ kind }) => kind === 'phase')?.text ?? before.phase;
  const { checkpoint, errors, end } = step;
  await updateScript(tx, id, { progress: toJson({ ...before, checkpoint, errors, phase }) });
  if (!end) return true;
  const ending: ScriptEnding =
    end.status === 'failed' ? { status: 'failed', reason: end.error } : { status: 'completed' };
  await updateScript(tx, id, { ending: toJson(ending) });
  if (end.status === 'completed') await updateScriptTexts(tx, id, { result: toJson(end.result) });
  return true;
}

async function recordCall(tx: Tx, { id, revision }: Script, call: ScriptCall): Promise<void> {
  const { key, number, input, phase = '' } = call;
  const now = Date.now();
  const timer = input.kind === 'sleep' && {
    status: 'running' as const,
    startedAt: now,
    wakeAt: Math.min(Number.MAX_SAFE_INTEGER, now + Math.ceil(input.ms)),
  };
  await saveScriptCall(tx, {
    scriptId: id,
    key,
    kind: input.kind,
    status: 'pending',
    madeIn: revision,
    revision,
    number,
    phase: toJson(phase),
    label: toJson(startOf(oneLine(startOf(labelOf(call), 1000)), LABEL_CHARS).toWellFormed()),
    input: toJson<object>(input),
    ...timer,
  });
  if (input.kind === 'job') await reopenJobCall(tx, id, key);
}

function labelOf({ label, input }: ScriptCall): string {
  if (label) return label;
  switch (input.kind) {
    case 'agent':
      return input.prompt;
    case 'ask':
      return input.question;
    case 'tool':
      return input.name;
    case 'job':
      return typeof input.spec.description === 'string' ? input.spec.description : 'job';
    case 'sleep':
      return `${input.ms} ms`;
    case 'workflow':
      return input.name ?? input.scriptPath ?? 'workflow';
  }
}
