// Auto mode: a model answers in place of a person, until it has blocked too often.
import { meteredComplete } from '../budgets/side-requests.js';
import { InputError } from '../errors/input-error.js';
import { classify } from '../permissions/classifier/classify.js';
import type { Decision } from '../permissions/decision.js';
import { modelBeside } from '../runtime/models.js';
import type { CallScope } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { journaled } from '../store/journal.js';
import { countClassifierBlock, updateSession } from '../store/sessions.js';
import type { Tx } from '../store/store.js';
import { readIntentions } from '../store/transcript.js';
import { shortDigest } from '../text/ids.js';
import type { Prepared } from '../tools/prepared.js';

const MOST_BLOCKS_IN_A_ROW = 3;
const MOST_BLOCKS = 20;

/** Turns an `ask` into the classifier's decision. One input is classified once, however often this is called. */
export async function consultClassifier(
  runtime: Runtime,
  scope: CallScope,
  { tool, input }: Prepared,
  asked: Decision,
  signal: AbortSignal,
): Promise<Decision> {
  const { session, settings } = scope;
  const stillAsk = (why: string): Decision => ({
    ...asked,
    reason: `${asked.reason} ${why}`,
    classifiable: false,
  });
  const action = tool.describeForClassifier?.(input);
  if (!action) return stillAsk('The tool offers the classifier nothing to judge.');
  let model: string;
  try {
    model = modelBeside(runtime, scope, settings.autoMode.model);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return stillAsk(`Auto mode has no model here; set autoMode.model. ${error.message}`);
  }
  if (session.classifierStreak >= MOST_BLOCKS_IN_A_ROW || session.classifierBlocks >= MOST_BLOCKS) {
    return stillAsk('The classifier has blocked several calls, so a person decides.');
  }
  const key = `${scope.call.key}.classifier.${shortDigest(action)}`;
  const { verdict, reason, spent } = await journaled(
    runtime.store,
    { key, scope: { session: session.id } },
    async () => {
      let spent: string | undefined;
      const answer = await classify({
        action,
        model,
        signal,
        toolName: tool.name,
        transcript: await readIntentions(runtime.store.db, session),
        cwd: session.cwd,
        settings: settings.autoMode,
        complete: meteredComplete(runtime, scope, (why) => (spent = why)),
      });
      return { ...answer, spent };
    },
  );
  // To ask a person would keep a turn waiting that is about to stop.
  if (spent)
    return { behavior: 'deny', by: 'protection', reason: `The classifier could not be asked. ${spent}` };
  if (verdict === 'unsure') return stillAsk(`The classifier was unsure: ${reason}`);
  const allowed = verdict === 'allow';
  return {
    behavior: allowed ? 'allow' : 'deny',
    by: 'classifier',
    reason: `Auto mode's classifier ${allowed ? 'allowed' : 'blocked'} it: ${reason}`,
  };
}

/** Keeps the count of blocks. A person's approval hands the decisions back to the classifier. */
export async function tallyDecision(tx: Tx, { session, mode }: CallScope, decision: Decision): Promise<void> {
  if (mode !== 'auto') return;
  if (decision.behavior === 'deny' && decision.by === 'classifier') {
    await countClassifierBlock(tx, session.id);
  } else if (decision.behavior === 'allow' && (decision.by === 'classifier' || decision.by === 'person')) {
    const spent = decision.by === 'person' && session.classifierBlocks >= MOST_BLOCKS;
    await updateSession(tx, session.id, { classifierStreak: 0, classifierBlocks: spent ? 0 : undefined });
  }
}
