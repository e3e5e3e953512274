// A changed input may fall under a policy, which only the worker can tell for every tool. So the decision stores the
// edit and ends the request, and the worker either runs the call or opens a new request.
import { GLANCE_MS } from '../hosts/requests.js';
import { latestApproval, type Approval } from '../store/approvals.js';
import { getCall } from '../store/calls.js';
import { fromJson } from '../store/json.js';
import type { Store } from '../store/store.js';
import { topic } from '../store/topics.js';
import { watchStore } from '../store/watch.js';
import { waitingOf, type Outcome } from './settle.js';

/** A permit may be stored without an event. */
const LOOK_AGAIN_MS = 500;

/** What became of a request that has just been ended as `edited`, or approved although a newer policy asks. */
export async function followAnswer(
  store: Store,
  { id, callKey, sessionId }: Approval,
  isEdit: boolean,
): Promise<Outcome> {
  const nothing: Outcome = { decided: [], waiting: [], notices: [] };
  const look = async (): Promise<Outcome | undefined> => {
    const call = await getCall(store.db, callKey);
    const latest = await latestApproval(store.db, callKey);
    if (latest && latest.id !== id && latest.tally !== null) {
      const decided = latest.status === 'approved' ? [latest.id] : [];
      return { ...nothing, replaced: isEdit ? id : undefined, decided, waiting: waitingOf(latest) };
    }
    if (call.permit !== null) return { ...nothing, decided: [id] };
    const content = fromJson(call.result)?.content;
    if (content === undefined) return undefined;
    return {
      ...nothing,
      notices: [`The call did not run. ${typeof content === 'string' ? content : ''}`],
    };
  };
  const unknown = `The answer to ${id} is stored, and no worker has judged it yet. It will run, unless a policy asks again.`;
  const watch = { topics: [topic('event', sessionId)], timeoutMs: 2 * GLANCE_MS, lookAgainMs: LOOK_AGAIN_MS };
  return (await watchStore(store, look, watch)) ?? { ...nothing, notices: [unknown] };
}
