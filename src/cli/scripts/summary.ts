import type { HoldfastClient, ScriptView } from '../../client/index.js';
import { clip } from '../../text/clip.js';
import { countOf, formatCount } from '../../text/count.js';
import { print, printJson, tell, visible, wantsJson } from '../terminal/output.js';
import { describePhase, describeRun, inOneLine, titleOf } from './wording.js';

export function printScriptJson(run: ScriptView): void {
  printJson({ ...run, result: run.result ?? null });
}

/** Only the result goes to stdout. How it came about comes last, where a long result cannot push it out of sight. */
export function printOutcome(run: ScriptView): void {
  if (wantsJson()) printScriptJson(run);
  else printResult(run);
  tell([headline(run), ...remarks(run)].join('\n'));
}

export async function printStatus(client: HoldfastClient, run: ScriptView): Promise<void> {
  if (wantsJson()) return printScriptJson(run);
  const phases = await client.scripts.phases(run.script);
  const lines = phases.some(({ title }) => title !== '')
    ? phases.map((phase) => `  ${titleOf(phase)}: ${describePhase(phase, run.status === 'paused')}`)
    : [];
  print(visible([headline(run), ...lines, ...remarks(run)].join('\n')));
  if (run.result === undefined || run.result === null) return;
  print('Result:');
  printResult(run);
}

export async function printCancelled(client: HoldfastClient, run: ScriptView): Promise<void> {
  await printStatus(client, run);
  if (run.status === 'completed' || run.status === 'failed')
    tell('It had already ended, so nothing was cancelled.');
}

/** A pipe gets text as it is. */
function printResult({ result }: ScriptView): void {
  if (result === undefined || result === null) return;
  const text = typeof result === 'string' ? result.replace(/\n$/, '') : JSON.stringify(result, undefined, 2);
  print(process.stdout.isTTY ? visible(text) : text);
}

function headline(run: ScriptView): string {
  const state = { running: 'is running', paused: 'is paused', cancelled: 'was cancelled' };
  const verb = run.status === 'completed' || run.status === 'failed' ? run.status : state[run.status];
  // After "failed:", "no agents" would read as the cause.
  const tally = run.counts.total === 0 && run.status !== 'running' ? '.' : `: ${describeRun(run)}`;
  return `Script ${run.script} (${run.name}) ${verb}${tally}`;
}

/** A run whose budget is spent would pause again at once without it. */
function flagFor(reason = ''): string {
  const flag = /^The budget .* (--max-\w+)/.exec(reason)?.[1];
  return flag ? ` ${flag} NUMBER` : '';
}

function remarks({ script, status, reason, counts, failures, reused, approvals }: ScriptView): string[] {
  return [
    reason,
    ...failures.map(
      ({ cause, count, example }) =>
        `  ${formatCount(count)} failed (${cause}), such as: ${clip(inOneLine(example), 200)}`,
    ),
    reused > 0 && `${countOf(reused, 'call')} reused from an earlier revision.`,
    counts.failed > 0 && `To list the agents that failed: holdfast script agents ${script} --status failed`,
    approvals > 0 && `${countOf(approvals, 'request')} waiting: holdfast approvals --session ${script}`,
    status === 'paused' && `Its work is kept. To go on: holdfast script resume ${script}${flagFor(reason)}`,
    status === 'failed' &&
      `Its work is kept. To go on, perhaps edited: holdfast script resume ${script} [FILE]`,
  ].filter((line) => typeof line === 'string');
}
