import { createAnthropic } from '@ai-sdk/anthropic';
import { stepCountIs, streamText, type ModelMessage } from 'ai';
import { holdfastTools, leaveToInbox } from 'holdfast/ai-sdk';
import { answerAt, load, REASON, save, type Step } from './agent.js';

export const step: Step = async ({ client, options, model, file, signal }, answers) => {
  const saved = JSON.parse(load(file) ?? '{"messages":[{"role":"user","content":"Go"}],"asked":[]}');
  const messages: ModelMessage[] = saved.messages;
  if (answers) {
    const content = (saved.asked as string[]).map((approvalId, at) => {
      const answer = answerAt(answers, at);
      if (answer === 'inbox') return leaveToInbox(approvalId);
      const verdict = answer === 'approve' ? { approved: true } : { approved: false, reason: REASON };
      return { type: 'tool-approval-response' as const, approvalId, ...verdict };
    });
    // Nothing says that answers come in the order of the calls.
    messages.push({ role: 'tool', content: content.reverse() });
  }
  const result = streamText({
    model: createAnthropic({ baseURL: `${model.url}/v1`, apiKey: model.key })(model.name),
    ...(await holdfastTools(client, options)),
    messages,
    maxOutputTokens: 1000,
    stopWhen: stepCountIs(10),
    abortSignal: signal,
    onError: () => {},
  });
  const asked: string[] = [];
  for await (const part of result.fullStream) {
    // The mock sends an event of a made-up type on purpose. This provider reports it, and goes on.
    if (part.type === 'error' && !String(part.error).includes('future_event')) throw part.error;
    if (part.type === 'tool-approval-request') asked.push(part.approvalId);
  }
  messages.push(...(await result.response).messages);
  if (asked.length > 0) save(file, JSON.stringify({ messages, asked }));
  return { paused: asked.length > 0, text: await result.text };
};
