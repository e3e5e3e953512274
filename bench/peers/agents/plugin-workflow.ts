import { Agent } from '@openai/agents-core';
import { activityAsTool, TemporalOpenAIRunner } from '@temporalio/openai-agents/workflow';
import { BASH_TOOL } from './bash-tool.js';

export async function agent(prompt: string, maxTurns: number): Promise<string> {
  // The timeout and retries of the plugin's own guide.
  const bash = activityAsTool(BASH_TOOL, { startToCloseTimeout: '10s', retryPolicy: { maximumAttempts: 3 } });
  const worker = new Agent({ name: 'Worker', instructions: 'Work.', model: 'bench', tools: [bash] });
  return (await new TemporalOpenAIRunner().run(worker, prompt, { maxTurns })).finalOutput ?? '';
}
