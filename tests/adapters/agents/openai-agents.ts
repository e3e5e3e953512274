import { Agent, OpenAIProvider, Runner, RunState, setTracingDisabled } from '@openai/agents';
import { holdfastTools } from 'holdfast/openai-agents';
import { answerAt, load, REASON, save, type Step } from './agent.js';

setTracingDisabled(true);

export const step: Step = async ({ client, options, model, file, signal }, answers) => {
  const agent = new Agent({ name: 'agent', model: model.name, tools: await holdfastTools(client, options) });
  const saved = load(file);
  const state = saved === undefined ? undefined : await RunState.fromString(agent, saved);
  for (const [at, item] of state?.getInterruptions().entries() ?? []) {
    const answer = answerAt(answers ?? ['inbox'], at);
    if (answer === 'approve') state?.approve(item);
    if (answer === 'reject') state?.reject(item, { message: REASON });
  }
  const modelProvider = new OpenAIProvider({ baseURL: `${model.url}/v1`, apiKey: model.key });
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  const result = await runner.run(agent, state ?? 'Go', { stream: true, signal });
  await result.completed;
  if (result.interruptions.length === 0) return { paused: false, text: result.finalOutput };
  save(file, result.state.toString());
  return { paused: true };
};
