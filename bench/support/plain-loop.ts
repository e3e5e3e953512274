// The limit: an agent loop with no durability, in a process of its own. Prints the milliseconds that it took.
import Anthropic from '@anthropic-ai/sdk';
import { execa } from 'execa';

const client = new Anthropic();
const tools: Anthropic.Tool[] = [
  {
    name: 'Bash',
    description: 'Runs a command',
    input_schema: { type: 'object', properties: { command: { type: 'string' } } },
  },
];

async function loop(): Promise<void> {
  const messages: Anthropic.MessageParam[] = [{ role: 'user', content: 'Count.' }];
  for (;;) {
    const { content } = await client.messages
      .stream({ model: 'bench', max_tokens: 1000, tools, messages })
      .finalMessage();
    const call = content.find((block) => block.type === 'tool_use');
    if (!call) return;
    const { stdout } = await execa('bash', ['-c', (call.input as { command: string }).command], {
      stdin: 'ignore',
    });
    messages.push(
      { role: 'assistant', content },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: call.id, content: stdout }] },
    );
  }
}

await loop(); // Warm up, as the service is.
const started = performance.now();
await loop();
console.log(performance.now() - started);
