import Anthropic from '@anthropic-ai/sdk';
import { BASH_TOOL } from './bash-tool.js';
import { bash, MODEL } from './serve.js';

export type RunStep = <T>(name: string, step: () => Promise<T>) => Promise<T>;

const client = new Anthropic();
const { parameters, ...described } = BASH_TOOL;
const tools = [{ ...described, input_schema: parameters }];

/** An agent loop on the Anthropic SDK, in which each request and each command is a step. */
export async function loop(prompt: string, runStep: RunStep): Promise<string> {
  const messages: Anthropic.MessageParam[] = [{ role: 'user', content: prompt }];
  for (;;) {
    const { content } = await runStep('model', () =>
      client.messages.create({ model: MODEL, max_tokens: 1000, tools, messages }),
    );
    const call = content.find((block) => block.type === 'tool_use');
    if (!call) return content.find((block) => block.type === 'text')?.text ?? '';
    const output = await runStep('bash', () => bash(call.input as { command: string }));
    messages.push(
      { role: 'assistant', content },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: call.id, content: output }] },
    );
  }
}
