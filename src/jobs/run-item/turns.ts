// The turns that do an item's work. Its commands and calls have one session; each fresh agent has another.
import type { Snapshot } from '../../config/turn-settings.js';
import { cancelTurn } from '../../lifecycle/cancel.js';
import { addTurn } from '../../lifecycle/submit.js';
import { guardCopy } from '../../runtime/worktree-rules.js';
import { loadDocument, saveDocument } from '../../store/documents.js';
import { emit } from '../../store/events.js';
import { itemSession } from '../../store/items.js';
import { getJob } from '../../store/jobs.js';
import { fromJson, toJson, type DocumentHash } from '../../store/json.js';
import { lock } from '../../store/scopes.js';
import { getSession, saveSession } from '../../store/sessions.js';
import type { Tx } from '../../store/store.js';
import type { ItemState } from '../../store/tables/items.js';
import type { TurnRequest } from '../../store/tables/turns.js';
import { getTurn } from '../../store/turns.js';
import { startOf } from '../../text/clip.js';
import { newId } from '../../text/ids.js';
import { finishItemTool } from '../../tools/builtin/finish-item.js';
import type { CallRequest } from '../../tools/call.js';
import { JOB_CANCELLED, TIMED_OUT } from '../clock.js';
import { ownGitEnvironment } from '../git/index.js';
import { environmentOfTurn, fixedVariables, itemVariables } from '../environment/job-variables.js';
import { applyRedirects } from '../environment/redirects.js';
import { itemEnvironment, repoEnvironment } from '../template.js';
import { modelOf } from './current-step.js';
import { storeState, withState, type ItemScope, type Move } from './scope.js';

const INSTRUCTIONS = `You do one item of a large job; other agents do the others. Change only what your item needs. Do not commit: the job does that.
End by calling ${finishItemTool.name}: with done if you did the work, nothing_to_do if the item needs no change, or gave_up if you could not do all of it. Giving up is better than a change that only looks right.`;

interface ItemTurn {
  phase: ItemState['phase'];
  session: string;
  request?: Partial<TurnRequest>;
  calls?: CallRequest[];
  /** As `request.passEnv`, but they need not be set. */
  alsoPassed?: readonly string[];
  /** How this turn's settings differ from the job's. */
  adapt(settings: Snapshot): Snapshot;
  /** Whether the session has no parent, and so does not inherit the job's permission mode. */
  standsAlone?: boolean;
}

interface LineOptions {
  /** What the log calls it. By default its phase. */
  id?: string;
  env?: Record<string, string>;
  /** Variables of the job's stored environment that it gets if they are set, beside those of the job's `passEnv`. */
  passEnv?: readonly string[];
}

/** Runs one of the job's commands. Only exit code 0 passes: as a check, `grep -q` that finds nothing has failed. */
export function runLine(
  scope: ItemScope,
  phase: ItemState['phase'],
  command: string,
  { id = phase, env, passEnv }: LineOptions = {},
): Move {
  return startTurn(scope, {
    phase,
    alsoPassed: passEnv,
    session: itemSession(scope.item),
    calls: [{ id, name: 'Bash', input: { command } }],
    request: { operator: scope.job.callerTurn === null, failsFast: true, passEnv: scope.spec.passEnv, env },
    adapt: (settings) =>
      withOptions(settings, { bashTimeoutMs: scope.spec.timeoutMs, strictExitCodes: true }),
  });
}

export function runCalls(scope: ItemScope, calls: CallRequest[]): Move {
  const adapt = (settings: Snapshot): Snapshot =>
    withOptions(settings, { bashTimeoutMs: scope.spec.timeoutMs });
  return startTurn(scope, {
    phase: 'task',
    session: itemSession(scope.item),
    calls,
    request: { failsFast: true },
    adapt,
  });
}

function withOptions(settings: Snapshot, options: Partial<Snapshot['options']>): Snapshot {
  return { ...settings, options: { ...settings.options, ...options } };
}

/** In the item's latest agent, or a new one. An empty prompt lets an agent go on from where it stopped. */
export function askAgent(scope: ItemScope, prompt: string): Move {
  const { fallbackModel, maxSteps } = scope.spec;
  const model = modelOf(scope);
  const agent = scope.state.agent ?? newId('agent');
  return startTurn(withState(scope, { agent }), {
    phase: 'task',
    session: agent,
    request: { prompt, model, fallbackModel, limits: { maxSteps } },
    adapt: (settings) => ({ ...settings, instructions: INSTRUCTIONS, isItemAgent: true }),
  });
}

/** A call whose only work is to be approved. No mode, rule or hook may answer in the person's place. */
export function askPerson(
  scope: ItemScope,
  phase: ItemState['phase'],
  session: string,
  call: CallRequest,
): Move {
  return startTurn(scope, {
    phase,
    session,
    standsAlone: true,
    calls: [call],
    adapt: (settings) => ({ ...settings, tools: [call.name], poolLimits: [], rules: [], hooks: [] }),
  });
}

function treeOf({ evidence, base }: ItemState): TurnRequest['tree'] {
  if (evidence?.candidate) return evidence.candidate.parent === base ? undefined : 'combined';
  return evidence?.clash && 'alone';
}

export function startTurn(scope: ItemScope, turn: ItemTurn): Move {
  const { item, job } = scope;
  return async (tx) => {
    lock(tx, 'session', turn.session);
    const id = newId('t');
    const settings = await saveDocument(tx, turn.adapt(await settingsIn(tx, scope)));
    const session = await placeSession(tx, scope, turn, settings);
    const env = { ...variablesOfItem(scope, turn), ...turn.request?.env };
    const stored = await loadDocument(tx.db, job.environment);
    const also = (turn.alsoPassed ?? []).filter((name) => stored[name]);
    const passEnv = also.length > 0 ? [...(turn.request?.passEnv ?? []), ...also] : turn.request?.passEnv;
    const step = turn.phase === 'setup' ? undefined : scope.state.steps?.current?.name;
    const commit = item.position < 0 ? scope.state.base : undefined;
    const tree = turn.phase === 'verify' ? treeOf(scope.state) : undefined;
    const request = {
      ...turn.request,
      flags: fromJson(job.flags),
      job: job.id,
      env,
      passEnv,
      step,
      commit,
      tree,
    };
    await addTurn(tx, {
      id,
      sessionId: session.id,
      request,
      calls: turn.calls ?? [],
      env: environmentOfTurn(stored, scope.spec, passEnv),
      begun: { itemId: item.id, settings },
    });
    const prompt = request.prompt && startOf(request.prompt, 1000).toWellFormed();
    await emit(tx, { session, turn: { id } }, { type: 'turn.started', prompt });
    await storeState(scope, { phase: turn.phase, turn: id })(tx);
    // A cancellation or a deadline that came between two turns found none to stop.
    const { cancelling } = await getJob(tx.db, job.id);
    const isLate = item.deadline !== null && item.deadline <= Date.now() && !isFirstOfRedo(scope);
    if (cancelling || isLate)
      await cancelTurn(tx, await getTurn(tx.db, id), cancelling ? JOB_CANCELLED : TIMED_OUT);
  };
}

/** What `setup` makes is for every item, so `env` gives it nothing that names the one which happens to run it. */
function variablesOfItem({ item, data, spec }: ItemScope, { phase }: ItemTurn): Record<string, string> {
  if (item.position <= 0) return repoEnvironment(data.repo);
  return { ...(phase !== 'setup' && itemVariables(spec, data)), ...itemEnvironment(data) };
}

/** A redo's deadline was reset after `item` was read, so `item.deadline` is out of date. */
function isFirstOfRedo({ state }: ItemScope): boolean {
  return state.phase === 'start' && state.conflicts > 0;
}

async function settingsIn({ db }: Tx, { job, spec, worktree, settings: own }: ItemScope): Promise<Snapshot> {
  const fixed: Snapshot = own ?? (await loadDocument(db, job.settings));
  const settings: Snapshot = {
    ...fixed,
    env: { ...fixed.env, ...fixedVariables(spec) },
    notices: [],
    // A job that an item's agent has started inherits that agent's settings.
    isItemAgent: undefined,
    options: { ...fixed.options, moveToBackground: false },
  };
  if (!worktree) return settings;
  const env = {
    ...settings.env,
    ...applyRedirects(fixed.redirects, worktree.path),
    ...ownGitEnvironment(worktree.path),
  };
  return guardCopy({ ...settings, env, inItemWorktree: true }, [worktree.repo.root], worktree.path);
}

/** Creates the session, or puts it back at the top of its workspace, wherever its last turn left it. */
async function placeSession(
  tx: Tx,
  { job, item, data, workspace, spec, state }: ItemScope,
  { session: id, standsAlone }: ItemTurn,
  settings: DocumentHash<Snapshot>,
): Promise<{ id: string; rootId: string }> {
  const above = await getSession(tx.db, job.id);
  const depth = (fromJson(above.agent)?.depth ?? 0) + 1;
  const place = {
    workspace,
    cwd: workspace,
    agent: toJson({ type: 'item', depth, settings, reports: 'silent' as const }),
  };
  await saveSession(
    tx,
    {
      id,
      ...place,
      rootId: above.rootId,
      metadataId: above.metadataId,
      parentId: standsAlone ? null : job.id,
      label: toJson(standsAlone ? `job ${spec.name}` : startOf(data.key, 200).toWellFormed()),
      host: item.host ?? job.host,
      mode: standsAlone ? 'default' : 'bubble',
      model: modelOf({ spec, state }),
      createdAt: Date.now(),
    },
    place,
  );
  return { id, rootId: above.rootId };
}
