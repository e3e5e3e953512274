// A server's question goes to the inbox. The server holds its request open, so the call waits in the worker.
import { expire, openApproval } from '../../lifecycle/approval-requests.js';
import type { ElicitAnswer, ElicitRequest } from '../../mcp/access.js';
import { identityOf, type TurnScope } from '../../runtime/scope.js';
import type { Service } from '../../runtime/service.js';
import { findApproval, settleApproval, type Approval } from '../../store/approvals.js';
import { findCall } from '../../store/calls.js';
import { fromJson } from '../../store/json.js';
import { ancestry, labelOf } from '../../store/sessions.js';
import type { ApprovalRequest } from '../../store/tables/approvals.js';
import { topic } from '../../store/topics.js';
import { watchStore } from '../../store/watch.js';
import { clip } from '../../text/clip.js';
import { newId } from '../../text/ids.js';
import type { Question } from '../../tools/builtin/inquiry.js';
import { fillForm, questionsOf } from './form.js';

export async function askInInbox(
  service: Service,
  scope: TurnScope,
  callKey: string,
  asked: ElicitRequest,
): Promise<ElicitAnswer> {
  const call = await findCall(service.store.db, callKey);
  if (!call || scope.mode === 'dontAsk') return { action: 'decline' };
  const form = asked.mode === 'form' ? asked.schema : undefined;
  const questions = questionsOf(form);
  const page = asked.mode === 'url' ? [`Open this page, then approve: ${asked.url}`] : [];
  const id = await openRequest(service, scope, callKey, {
    ...identityOf(call),
    kind: questions.length > 0 ? 'question' : 'permission',
    input: { message: asked.message, form, url: asked.mode === 'url' ? asked.url : undefined },
    cwd: scope.place.cwd,
    summary: clip(asked.message.replace(/\s+/g, ' '), 200),
    reason: `The MCP server ${asked.server} asks this, and gets the answer.`,
    lineage: (await ancestry(service.store.db, scope.session)).map(labelOf),
    preview: { text: [asked.message, ...page, ...questions.map(describeQuestion)].join('\n') },
    questions: questions.length > 0 ? questions : undefined,
    suggestions: [],
  });
  const settled = await waitForVerdict(service, scope.turn.id, id, asked.signal);
  if (settled?.status !== 'approved') return { action: settled?.status === 'denied' ? 'decline' : 'cancel' };
  return {
    action: 'accept',
    ...(form && { content: fillForm(form, fromJson(settled.verdict)?.answers ?? {}) }),
  };
}

function openRequest(
  { store }: Service,
  scope: TurnScope,
  callKey: string,
  request: ApprovalRequest,
): Promise<string> {
  return store.write((tx) => openApproval(tx, scope, { callKey, group: newId('grp'), request }));
}

/** Undefined if the session has been deleted. */
async function waitForVerdict(
  { store }: Service,
  turnId: string,
  id: string,
  signal: AbortSignal,
): Promise<Approval | undefined> {
  const topics = [topic('approval.settled', turnId)];
  const isSettled = async (): Promise<true | undefined> =>
    (await findApproval(store.db, id))?.status !== 'pending' || undefined;
  for (;;) {
    const approval = await findApproval(store.db, id);
    if (approval?.status !== 'pending') return approval;
    const leftMs = (approval.expiresAt ?? Infinity) - Date.now();
    if (signal.aborted) {
      const verdict = { by: 'holdfast', reason: 'the server no longer waits for it' };
      await store.write((tx) => settleApproval(tx, approval, 'withdrawn', verdict));
    } else if (leftMs <= 0) {
      await store.write((tx) => expire(tx, approval));
    } else {
      await watchStore(store, isSettled, { topics, timeoutMs: leftMs, signal });
    }
  }
}

function describeQuestion({ question, options }: Question): string {
  return [question, ...options.map(({ label }, at) => `  ${at + 1}. ${label}`)].join('\n');
}
