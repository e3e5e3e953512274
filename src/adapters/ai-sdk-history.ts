// What the AI SDK's messages say of the calls so far.
import type { ModelMessage } from 'ai';

export interface Answer {
  id: string;
  name: string;
  input: unknown;
  /** Rises in the order in which the model asked. */
  position: number;
  approved: boolean;
  reason?: string;
}

export interface History {
  /** How often each call id occurs. */
  uses: Map<string, number>;
  /** By call id, the answers with which the run is being resumed. */
  answers: Map<string, Answer>;
  /** Those of them that the SDK has not yet given a result. */
  open: Set<string>;
  /** The ids of the response that follows these messages, as they are handed over. */
  current: Set<string>;
}

export function readHistory(messages: ModelMessage[]): History {
  const uses = new Map<string, number>();
  const calls = new Map<string, Omit<Answer, 'approved'>>();
  const requests = new Map<string, string>();
  const answers = new Map<string, Answer>();
  const settled = new Set<string>();
  let position = 0;
  for (const { role, content } of messages) {
    if (role !== 'tool') [answers, settled].forEach((seen) => seen.clear());
    for (const part of typeof content === 'string' ? [] : content) {
      if (part.type === 'tool-call') {
        const { toolCallId: id, toolName: name, input } = part;
        uses.set(id, (uses.get(id) ?? 0) + 1);
        calls.set(id, { id, name, input, position: position++ });
      } else if (part.type === 'tool-approval-request') requests.set(part.approvalId, part.toolCallId);
      else if (part.type === 'tool-result') settled.add(part.toolCallId);
      else if (part.type === 'tool-approval-response') {
        const call = calls.get(requests.get(part.approvalId) ?? '');
        // The SDK too goes by the first answer.
        if (call && !answers.has(call.id))
          answers.set(call.id, { ...call, approved: part.approved, reason: part.reason });
      }
    }
  }
  const open = new Set([...answers.keys()].filter((id) => !settled.has(id)));
  return { uses, answers, open, current: new Set() };
}
