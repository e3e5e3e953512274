// The one stage of a run's workflow. It may run twice, even at the same time.
import { InputError } from '../errors/input-error.js';
import { loadTurnScope } from '../pipeline/load-scope.js';
import { describeFault, isPermanent } from '../pipeline/permanent-fault.js';
import type { Service } from '../runtime/service.js';
import { finishBeforeExit } from '../runtime/unfinished.js';
import { toJson } from '../store/json.js';
import { firstBusyCall, nextTimers, unwantedCalls } from '../store/script-calls.js';
import { findScript, isUnderWay, updateScript, type Script } from '../store/scripts.js';
import type { Db, Tx } from '../store/store.js';
import { getTurn } from '../store/turns.js';
import type { Parked, WatchOutcome } from '../workflows/protocol.js';
import { collectCalls } from './calls/collect.js';
import { startCalls } from './calls/start.js';
import { endScript, stopUnwanted, tellCaller } from './end.js';
import { feedScript } from './feed.js';
import { fixSettings } from './open.js';
import { dropProcess } from './processes.js';

/** A shorter wait would cost more in a replay than the process does. */
const SHORT_WAIT_MS = 5000;
const LONGEST_TIMER_MS = 24 * 3_600_000;
/** Tasks and the jobs of agents wake nobody when they stop, which they do within moments. */
const STOPPING_MS = 500;

export async function stepScript(service: Service, id: string): Promise<WatchOutcome> {
  try {
    return await advance(service, id);
  } catch (error) {
    if (!(error instanceof InputError) && !isPermanent(id, error)) throw error;
    const reason = error instanceof InputError ? error.message : `${describeFault(error)}.`;
    await service.store.write(async (tx) => {
      const run = await findScript(tx.db, id);
      if (run && isUnderWay(run) && run.ending === null)
        await updateScript(tx, id, { ending: toJson({ status: 'failed', reason }) });
    });
    return { next: 'park', wakeAfterMs: STOPPING_MS };
  }
}

async function advance(service: Service, id: string): Promise<WatchOutcome> {
  const { store } = service;
  await store.write((tx) => look(tx, id), { session: id, script: id });
  for (;;) {
    const run = await findScript(store.db, id);
    if (run?.status !== 'running' || run.ending !== null) dropProcess(id);
    if (!run || !isUnderWay(run)) return { next: 'end' };
    if (run.ending !== null) {
      if (!(await store.write((tx) => endScript(tx, id), { tree: id })))
        return { next: 'park', wakeAfterMs: STOPPING_MS };
    } else if (run.status === 'paused') {
      if (run.untold) await store.write((tx) => tellCaller(tx, id));
      return { next: 'park' };
    } else if (!(await work(service, run))) {
      return rest(store.db, id);
    }
  }
}

/** Whatever happens after this transaction wakes the workflow again. */
async function look(tx: Tx, id: string): Promise<void> {
  const run = await findScript(tx.db, id);
  if (!run || !isUnderWay(run)) return;
  tx.maySyncLater = true;
  await updateScript(tx, id, { woken: 0 });
  await collectCalls(tx, run);
}

/** False if there is no more to do for now. */
async function work(service: Service, run: Script): Promise<boolean> {
  const { store } = service;
  const turn = await getTurn(store.db, run.turnId);
  if (turn.settings === null) {
    // It lists the tools of MCP servers, which a drain would close under it.
    await finishBeforeExit(fixSettings(service, turn));
    return true;
  }
  const scope = await loadTurnScope(service, turn);
  if (await feedScript(store, run, scope)) return true;
  if (run.revision > 1 && (await unwantedCalls(store.db, run.id, run.revision)).length > 0)
    await store.write((tx) => stopUnwanted(tx, run));
  return startCalls(service, run, scope);
}

async function rest(db: Db, id: string): Promise<Parked> {
  const [timer] = await nextTimers(db, id, 1);
  const leftMs = timer?.wakeAt ? Math.max(1, timer.wakeAt - Date.now()) : Infinity;
  if (leftMs > SHORT_WAIT_MS && !(await firstBusyCall(db, id))) dropProcess(id);
  return { next: 'park', wakeAfterMs: timer && Math.min(leftMs, LONGEST_TIMER_MS) };
}
