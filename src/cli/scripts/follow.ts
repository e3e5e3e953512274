import type { HoldfastClient, ScriptView } from '../../client/index.js';
import { InlineAsker } from '../terminal/ask.js';
import { INTERRUPTED, untilInterrupted } from '../terminal/interrupt.js';
import { tell, wantsJson } from '../terminal/output.js';
import { LogReader } from './log.js';
import { showProgress } from './progress.js';
import { Requests } from './requests.js';
import { printOutcome, printScriptJson } from './summary.js';
import { watchScript } from './watch.js';
import { describeEntry } from './wording.js';

const JOINED_ENTRIES = 20;
const AGENTS_SHOWN = 5;

interface Following {
  opening?: string;
  /** The log is shown from after this position. */
  logAfter?: number;
  /** Only the end of the log so far is shown. */
  isJoining?: boolean;
}

/** Stays with a run until it ends or pauses. Ctrl-C ends only the watching. */
export async function followScript(client: HoldfastClient, first: ScriptView, how: Following): Promise<void> {
  const { script } = first;
  const { last: run } = await untilInterrupted(async (signal) => {
    // Only now, since Ctrl-C may follow at once.
    if (how.opening) tell(how.opening);
    const log = new LogReader(client, script, how.isJoining ? await nearEnd(client, script) : how.logAfter);
    return show(client, first, log, signal);
  });
  process.exitCode = run.status === 'completed' ? 0 : run.status === 'running' ? INTERRUPTED : 1;
  if (run.status !== 'running') return printOutcome(run);
  tell(
    `The script goes on without this terminal.\n  To follow it: holdfast script wait ${script}\n  To cancel it: holdfast script cancel ${script}`,
  );
  if (wantsJson()) printScriptJson(run);
}

async function nearEnd(client: HoldfastClient, script: string): Promise<number> {
  const { entries } = await client.scripts.log(script, { last: true, limit: JOINED_ENTRIES });
  const skipped = (entries[0]?.position ?? 1) - 1;
  if (skipped > 0) tell(`For the start of its log: holdfast script logs ${script}`);
  return skipped;
}

/** However many agents there are, a look costs a few requests of bounded size. */
async function show(
  client: HoldfastClient,
  first: ScriptView,
  log: LogReader,
  signal: AbortSignal,
): Promise<ScriptView> {
  const { script } = first;
  const progress = showProgress(process.stderr);
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  const requests = new Requests(client, script, canAsk ? new InlineAsker(client) : undefined);
  const told = new Set<string>();
  const say = (text: string): void => {
    progress.clear();
    tell(text);
  };

  async function look(run: ScriptView): Promise<void> {
    const isRunning = run.status === 'running';
    const pending = await requests.refresh(isRunning ? run.approvals : 0);
    if (requests.isAsking) return;
    const [phases, agents] =
      isRunning && progress.isLive
        ? await Promise.all([
            client.scripts.phases(script),
            client.scripts.calls(script, { status: 'running', limit: AGENTS_SHOWN }),
          ])
        : [];
    const notices = [...run.notices, ...(isRunning && run.reason ? [run.reason] : [])];
    for (const notice of notices) if (told.size < told.add(notice).size) say(notice);
    for await (const entries of log.pages()) {
      // The summary is about to give that reason.
      const shown = entries.filter(({ kind, text }) => kind !== 'notice' || text !== `Paused. ${run.reason}`);
      if (shown.length > 0) say(shown.map(describeEntry).join('\n'));
      signal.throwIfAborted();
    }
    if (!isRunning) return;
    if (canAsk && pending.length > 0) progress.clear();
    requests.raise(pending, say);
    if (!requests.isAsking) progress.show({ run, phases: phases ?? [], running: agents?.calls ?? [] });
  }

  return watchScript(client, first, look, signal).finally(() => {
    requests.close();
    progress.clear();
  });
}
