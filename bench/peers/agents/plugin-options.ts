import { setTracingDisabled } from '@openai/agents-core';
import { OpenAIProvider } from '@openai/agents-openai';
import { OpenAIAgentsPlugin } from '@temporalio/openai-agents';

export const WORKFLOW_BUNDLE = 'plugin-bundle.js';

export function createPlugin(): OpenAIAgentsPlugin {
  setTracingDisabled(true);
  return new OpenAIAgentsPlugin({
    modelProvider: new OpenAIProvider({ useResponses: false }),
    modelParams: { startToCloseTimeout: '30s' },
  });
}
