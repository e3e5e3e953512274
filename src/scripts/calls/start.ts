// Begins as many of a run's calls as it has room for, in the order asked.
import { InputError } from '../../errors/input-error.js';
import { GitError } from '../../git/run.js';
import { pauseScript } from '../../lifecycle/script-status.js';
import type { TurnScope } from '../../runtime/scope.js';
import type { Service } from '../../runtime/service.js';
import { fromJson } from '../../store/json.js';
import { wake } from '../../store/outbox.js';
import {
  callsWith,
  countBegun,
  findScriptCall,
  updateScriptCall,
  type ScriptCallRow,
} from '../../store/script-calls.js';
import { getScript, type Script } from '../../store/scripts.js';
import type { Db, Tx } from '../../store/store.js';
import type { ScriptCallKind, ScriptCallStatus } from '../../store/tables/scripts.js';
import type { CallInput } from '../runner/protocol.js';
import { NoModelError, planAgent, type Launch, type Placing } from './agent.js';
import { endCall } from './collect.js';
import { readNested } from './nested.js';
import type { Outcome } from './outcome.js';
import { retryJobOf } from './retry-job.js';
import { planCall } from './tool.js';

const STARTED_AT_ONCE = 100;
/** Of agents, and of questions. More would only bury the inbox. */
const MOST_WAITING = 200;
const TAKE_A_SLOT: ScriptCallKind[] = ['agent', 'tool', 'job'];

type Plan = { launch: Launch } | { outcome: Outcome } | { pause: string } | { wakes: string };

/** True if the step is to look again at once. */
export async function startCalls(service: Service, run: Script, scope: TurnScope): Promise<boolean> {
  const { store } = service;
  const calls = await nextCalls(store.db, run);
  if (calls.length === 0) return false;
  const planned: { call: ScriptCallRow; plan: Plan }[] = [];
  for (const call of calls) planned.push({ call, plan: await planOf(service, scope, call) });
  const ended = await store.write(
    async (tx) => {
      for (const { call, plan } of planned) if (await isStillDue(tx.db, call)) await carryOut(tx, call, plan);
      return (await getScript(tx.db, run.id)).ended;
    },
    { session: run.id, script: run.id },
  );
  // A call that is refused, even as it is launched, ends here and wakes nobody.
  return calls.length >= STARTED_AT_ONCE || ended > run.ended || planned.some(({ plan }) => 'pause' in plan);
}

async function nextCalls(db: Db, { id, concurrency }: Script): Promise<ScriptCallRow[]> {
  const begun = await countBegun(db, id);
  const count = (status: ScriptCallStatus, kinds: ScriptCallKind[]): number =>
    begun.reduce((sum, row) => sum + (row.status === status && kinds.includes(row.kind) ? row.count : 0), 0);
  const first = async (
    status: ScriptCallStatus,
    kinds: ScriptCallKind[],
    room: number,
  ): Promise<ScriptCallRow[]> => {
    const most = Math.min(room, STARTED_AT_ONCE);
    if (most <= 0) return [];
    const rows = await Promise.all(kinds.map((kind) => callsWith(db, id, status, kind, most)));
    return rows
      .flat()
      .toSorted((a, b) => a.number - b.number)
      .slice(0, most);
  };
  const free = concurrency - count('running', TAKE_A_SLOT);
  const returning = await first('ready', ['agent'], Math.min(free, count('ready', ['agent'])));
  const room = count('waiting', ['agent']) < MOST_WAITING ? free - count('ready', ['agent']) : 0;
  return [
    ...returning,
    ...(await first('pending', TAKE_A_SLOT, room)),
    ...(await first('pending', ['ask'], MOST_WAITING - count('running', ['ask']))),
    ...(await first('pending', ['workflow'], STARTED_AT_ONCE)),
  ];
}

async function planOf(service: Service, scope: TurnScope, call: ScriptCallRow): Promise<Plan> {
  if (call.turnId !== null) return { wakes: call.turnId };
  const input = fromJson(call.input) as CallInput;
  const placing: Placing = {
    key: `${call.scriptId} ${call.key} ${call.madeIn}`,
    label: fromJson(call.label),
  };
  try {
    switch (input.kind) {
      case 'agent':
        return { launch: await planAgent(service, scope, input, placing) };
      case 'workflow':
        return { outcome: { value: readNested(service, scope, input) } };
      case 'sleep':
        throw new Error('A timer runs from when it is recorded');
      default:
        return { launch: await planCall(scope, input, placing) };
    }
  } catch (error) {
    if (error instanceof NoModelError) return { pause: `${error.message} Then resume the run.` };
    return { outcome: refusal(error) };
  }
}

function refusal(error: unknown): Outcome {
  if (!(error instanceof InputError || error instanceof GitError)) throw error;
  return { failure: { cause: 'invalid_input', detail: error.message } };
}

async function isStillDue(db: Db, { scriptId, key, status, revision }: ScriptCallRow): Promise<boolean> {
  const [run, call] = [await getScript(db, scriptId), await findScriptCall(db, scriptId, key)];
  return (
    run.status === 'running' && run.ending === null && call?.status === status && call.revision === revision
  );
}

async function carryOut(tx: Tx, call: ScriptCallRow, plan: Plan): Promise<void> {
  const { scriptId, key } = call;
  if ('outcome' in plan) return endCall(tx, scriptId, call, plan.outcome);
  if ('pause' in plan) {
    await pauseScript(tx, scriptId, plan.pause);
    return;
  }
  if (call.jobId !== null) return retryJobOf(tx, call);
  if ('wakes' in plan) {
    await updateScriptCall(tx, scriptId, key, { status: 'running' });
    return wake(tx, plan.wakes);
  }
  try {
    const { session: sessionId, turn: turnId } = await plan.launch(tx);
    await updateScriptCall(tx, scriptId, key, {
      status: 'running',
      sessionId,
      turnId,
      startedAt: Date.now(),
    });
  } catch (error) {
    await endCall(tx, scriptId, call, refusal(error));
  }
}
