// The commands that only read a run.
import type { ScriptCallFilter, ScriptCallView, ScriptLogEntry } from '../../client/index.js';
import type { Metadata } from '../../contract/metadata.js';
import { describeSpend } from '../../jobs/report/figures.js';
import { clip } from '../../text/clip.js';
import { formatCount } from '../../text/count.js';
import { connect } from '../connect.js';
import { drained, print, printJson, printTable, visible, wantsJson } from '../terminal/output.js';
import { LogReader } from './log.js';
import { watchScript } from './watch.js';
import { describeEntry, describeRunSpend } from './wording.js';

export type AgentFilter = Omit<ScriptCallFilter, 'kind'> & { all?: boolean };

export async function listRuns(metadata?: Metadata): Promise<void> {
  const scripts = await (await connect()).scripts.list({ metadata });
  if (wantsJson()) return printJson({ scripts });
  if (scripts.length === 0 && metadata) return print('No run has these labels.');
  if (scripts.length === 0) return print('No runs yet. Start one with: holdfast script run FILE');
  printTable(
    ['SCRIPT', 'NAME', 'STATUS', 'AGENTS', 'FAILED', 'SPENT', 'STARTED'],
    scripts.map((run) => [
      run.script,
      clip(run.name, 40),
      run.approvals > 0 ? `${run.status}, ${formatCount(run.approvals)} waiting` : run.status,
      `${formatCount(run.counts.succeeded + run.counts.failed)}/${formatCount(run.counts.total)}`,
      formatCount(run.counts.failed),
      describeRunSpend(run) ?? '',
      `${run.createdAt.slice(0, 16).replace('T', ' ')}Z`,
    ]),
  );
}

export async function listAgents(id: string, { all, ...filter }: AgentFilter): Promise<void> {
  const client = await connect();
  const calls: ScriptCallView[] = [];
  let after: string | undefined;
  do {
    const page = await client.scripts.calls(id, {
      ...filter,
      kind: all ? undefined : 'agent',
      after,
      limit: 1000,
    });
    calls.push(...page.calls);
    after = page.next;
  } while (after !== undefined);
  if (wantsJson()) return printJson({ calls });
  if (calls.length === 0) return print('There are none.');
  printTable(
    ['#', 'STATUS', 'PHASE', 'LABEL', 'SESSION', 'SPENT', 'OUTCOME'],
    calls.map((call) => [
      String(call.position),
      call.reused ? `${call.status} (reused)` : call.status,
      clip(call.phase ?? '', 24),
      clip(call.kind === 'agent' ? call.label : `${call.kind}: ${call.label}`, 40),
      call.job ?? call.session ?? '',
      describeSpend(call) ?? '',
      clip(call.failure ? `${call.failure.cause}: ${call.failure.detail}` : (call.excerpt ?? ''), 100),
    ]),
  );
}

export async function printLog(id: string, follow: boolean): Promise<void> {
  const client = await connect();
  const log = new LogReader(client, id);
  const entries: ScriptLogEntry[] = [];
  const look = async (): Promise<void> => {
    for await (const page of log.pages()) {
      if (wantsJson()) entries.push(...page);
      else print(page.map((entry) => `${entry.at.slice(0, 19)}Z ${describeEntry(entry)}`).join('\n'));
      await drained();
    }
  };
  await (follow ? watchScript(client, await client.scripts.get(id), look) : look());
  if (wantsJson()) printJson({ entries });
}

export async function printSource(id: string): Promise<void> {
  const stored = await (await connect()).scripts.source(id);
  if (wantsJson()) printJson(stored);
  else process.stdout.write(process.stdout.isTTY ? `${visible(stored.source)}\n` : stored.source);
}
