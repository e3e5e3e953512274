// A host's workers share one task queue, so a stage may come to a worker that lacks the tools which another was given
// by `startWorker`. It has that one run the whole stage. Only ids pass between them, so a request carries no authority.
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { listToolWorkers } from '../catalog/custom/tool-workers.js';
import { readTuning } from '../config/tuning.js';
import { MachineryError } from '../errors/machinery-error.js';
import { roughly } from '../hosts/labels.js';
import { cancelledResult, refuse, stageOf, storeResult } from '../lifecycle/settle.js';
import { cancellationOf, type CallScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { getCall, updateOpenCall, type Call } from '../store/calls.js';
import { emit } from '../store/events.js';
import { untilReleased } from '../store/journal.js';
import { fromJson } from '../store/json.js';
import type { Tx } from '../store/store.js';
import type { CallResult } from '../tools/call.js';
import { findTool, isOffered } from '../tools/offered.js';
import type { CallOutcome, CallStage } from '../workflows/protocol.js';
import { explainNoRetry } from './backoff.js';
import { interrupted } from './execute.js';

/** A worker that brings tools wakes the calls that wait on this. */
export const WORKER_TOPIC = 'worker';

export interface StageRequest {
  stage: CallStage;
  key: string;
}

/** Undefined if the stage is to run in this worker. */
export async function routeStage(
  service: Service,
  scope: CallScope,
  stage: CallStage,
): Promise<CallOutcome | undefined> {
  const { store } = service;
  const { key } = scope.call;
  const tool = findTool(scope.tools, fromJson(scope.call.name));
  if (tool?.source?.kind !== 'worker' || !tool.isStandIn || !isOffered(tool, scope.settings)) {
    if (scope.call.awaitsWorkerSince === null) return undefined;
    await store.write((tx) => updateOpenCall(tx, key, { awaitsWorkerSince: null, waitsFor: null }));
    return { next: stage };
  }
  const findUrl = (): string | undefined =>
    listToolWorkers(service.home, service.env).find(
      ({ url, tools }) => url && tools.some(({ definition }) => definition.name === tool.name),
    )?.url;
  const url = findUrl();
  if (url) return forward(url, { stage, key });
  // A job's item that parks in the permission stage is taken to wait for a person, and loses its timer.
  if (stage === 'permission') return { next: 'preHooks' };
  // A worker that is stopping takes no more calls, but finishes those that it has.
  await untilReleased(store, key);
  return store.write(async (tx): Promise<CallOutcome> => {
    const call = await getCall(tx.db, key);
    if (stageOf(call) === 'settled') return { next: 'settled' };
    // A worker records its tools before it writes to the store, so one that this misses will wake the call.
    if (findUrl()) return { next: stage };
    const longestMs = readTuning(service.env).toolWorkerAwayMs;
    return awaitWorker(tx, { ...scope, call }, tool.name, longestMs);
  });
}

async function forward(url: string, body: StageRequest): Promise<CallOutcome> {
  // Not by `fetch`, which gives up on a slow answer, and which a flag of Node's can send through a proxy.
  const sent = request(url, { method: 'POST', agent: false }).end(JSON.stringify(body));
  // A reset that comes after the headers is raised here too, where it would end the worker.
  sent.on('error', () => undefined);
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  if (response.statusCode === 200) return (await json(response)) as CallOutcome;
  response.resume();
  throw new MachineryError(`The worker that has this tool answered ${response.statusCode}`);
}

async function awaitWorker(tx: Tx, scope: CallScope, tool: string, longestMs: number): Promise<CallOutcome> {
  const { call } = scope;
  const absence = `no worker that has ${tool} is running`;
  const cancellation = cancellationOf(scope);
  const since = call.awaitsWorkerSince ?? Date.now();
  const leftMs = since + longestMs - Date.now();
  if (cancellation === undefined && leftMs > 0) {
    if (call.awaitsWorkerSince === null) {
      await updateOpenCall(tx, call.key, { awaitsWorkerSince: since, waitsFor: WORKER_TOPIC });
      const text = `A call waits for up to ${roughly(longestMs)}: ${absence}. Start the program that passes it to startWorker.`;
      await emit(tx, scope, { type: 'notice', text });
    }
    return { next: 'park', wakeAfterMs: leftMs };
  }
  const cause = cancellation ?? `${absence}, and none came within ${roughly(longestMs)}`;
  const isCancelled = cancellation !== undefined;
  if (call.status !== 'queued') {
    await storeResult(tx, scope, call, endBegun(call, isCancelled ? `${absence}, and ${cause}` : cause));
    return { next: 'settled' };
  }
  const content = `The call did not run: ${cause}. Tell the user to start the program that passes it to startWorker.`;
  const result: CallResult = isCancelled ? cancelledResult(cause) : { content, errorKind: 'failed' };
  return { next: await refuse(tx, scope, call.key, result) };
}

function endBegun(call: Call, cause: string): CallResult {
  const backoff = fromJson(call.backoff);
  if (call.execution !== null) {
    const content = `The call ran, but its result is withheld, since its hooks could not be run: ${cause}. Do not repeat it; check what it did.`;
    return { content, errorKind: 'interrupted' };
  }
  if (backoff?.next)
    return { content: explainNoRetry(cause, backoff.failures, backoff.next.error), errorKind: 'failed' };
  const { content, errorKind } = interrupted(`its worker stopped, ${cause}`);
  return { content, errorKind };
}
