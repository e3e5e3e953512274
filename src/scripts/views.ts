// From a run's rows to what the API shows.
import { viewUsage } from '../budgets/view-usage.js';
import type {
  ScriptCallView,
  ScriptCounts,
  ScriptPhaseView,
  ScriptSummary,
  ScriptView,
} from '../contract/scripts.js';
import { NANOS } from '../models/prices.js';
import { fromJson } from '../store/json.js';
import { metadataOf } from '../store/metadata.js';
import { totalsOf } from '../store/models.js';
import {
  countAgents,
  countByPhase,
  countFailures,
  countRequests,
  countReused,
  firstWaitingForKey,
  type scriptCallsPage,
  type ShownStatus,
} from '../store/script-progress.js';
import { getScriptPhases, getScriptResult, type Script } from '../store/scripts.js';
import { getSession } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import { getTurn } from '../store/turns.js';

interface Spending {
  tokens: number;
  nanos: number;
  unpriced: number;
}

export async function summarizeScript(db: Db, run: Script): Promise<ScriptSummary> {
  const { parentId, workspace, metadataId } = await getSession(db, run.id);
  const keyless = run.status === 'running' ? await firstWaitingForKey(db, run) : undefined;
  return {
    script: run.id,
    ...fromJson(run.title),
    status: run.status,
    reason: fromJson(run.reason) ?? (keyless && fromJson(keyless.state).waitingForKey),
    phase: fromJson(run.progress).phase,
    counts: await countsOf(db, run),
    approvals: (await countRequests(db, run)).count,
    concurrency: run.concurrency,
    revision: run.revision,
    caller: parentId ?? undefined,
    cwd: workspace,
    metadata: await metadataOf(db, { metadataId }),
    usage: viewUsage(await totalsOf(db, run.turnId)),
    createdAt: new Date(run.createdAt).toISOString(),
    finishedAt: timeOf(run.finishedAt),
  };
}

export async function viewScript(db: Db, run: Script): Promise<ScriptView> {
  const turn = await getTurn(db, run.turnId);
  return {
    ...(await summarizeScript(db, run)),
    result: run.finishedAt === null ? undefined : fromJson((await getScriptResult(db, run.id)).result),
    failures: await failuresOf(db, run),
    reused: run.revision > 1 ? (await countReused(db, run)).count : 0,
    limits: fromJson(turn.request).limits ?? {},
    notices: fromJson(turn.state).notices ?? [],
  };
}

export async function countsOf(db: Db, run: Script): Promise<ScriptCounts> {
  return tally(await countAgents(db, run));
}

export async function failuresOf(db: Db, run: Script): Promise<ScriptView['failures']> {
  const groups = await countFailures(db, run);
  return groups.map(({ cause, count, example }) => ({
    cause: cause ?? 'failed',
    count,
    example: fromJson(example) ?? '',
  }));
}

export async function viewPhases(db: Db, run: Script): Promise<ScriptPhaseView[]> {
  const declared = fromJson((await getScriptPhases(db, run.id)).phases);
  const groups = new Map<string, Awaited<ReturnType<typeof countByPhase>>>(
    declared.map(({ title }) => [title, []]),
  );
  for (const row of await countByPhase(db, run))
    groups.set(fromJson(row.phase), [...(groups.get(fromJson(row.phase)) ?? []), row]);
  return [...groups].map(([title, rows]) => ({
    title,
    detail: declared.find((phase) => phase.title === title)?.detail,
    counts: tally(rows),
    usage: spendOf(rows),
  }));
}

export function viewCall(
  run: Script,
  row: Awaited<ReturnType<typeof scriptCallsPage>>[number],
): ScriptCallView {
  const excerpt = fromJson(row.excerpt);
  return {
    position: row.number + 1,
    kind: row.kind,
    label: fromJson(row.label),
    phase: fromJson(row.phase) || undefined,
    status: row.shown,
    session: row.sessionId ?? undefined,
    job: row.jobId ?? undefined,
    reused: row.madeIn < run.revision || undefined,
    ...(row.cause === null ? { excerpt } : { failure: { cause: row.cause, detail: excerpt ?? '' } }),
    usage: spendOf([row]),
    startedAt: timeOf(row.startedAt),
    finishedAt: timeOf(row.finishedAt),
  };
}

function tally(rows: readonly { shown: ShownStatus; count: number }[]): ScriptCounts {
  const counts = { total: 0, pending: 0, running: 0, waiting: 0, succeeded: 0, failed: 0, cancelled: 0 };
  for (const { shown, count } of rows) {
    counts[shown] += count;
    counts.total += count;
  }
  return counts;
}

function spendOf(rows: readonly Spending[]): ScriptCallView['usage'] {
  const sum = (name: keyof Spending): number => rows.reduce((total, row) => total + Number(row[name]), 0);
  return { tokens: sum('tokens'), cost: sum('unpriced') > 0 ? undefined : sum('nanos') / NANOS };
}

function timeOf(time: number | null): string | undefined {
  return time === null ? undefined : new Date(time).toISOString();
}
