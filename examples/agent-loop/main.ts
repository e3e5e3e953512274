// An agent loop on the Anthropic SDK. The lines marked "Holdfast" are all that it takes to make its tools durable.
//
//   holdfast up
//   ANTHROPIC_API_KEY=... npx tsx examples/agent-loop/main.ts MODEL "Add a test for the parser"
//
// A call that needs a person waits for `holdfast approve`, or for the console.
import Anthropic from '@anthropic-ai/sdk';
import { connect } from 'holdfast/client'; // Holdfast

const [model, prompt] = process.argv.slice(2);
if (!model || !prompt) throw new Error('Give a model and a prompt.');

const anthropic = new Anthropic();
const tools = await connect().toolkit({ cwd: process.cwd(), mode: 'acceptEdits' }); // Holdfast
const messages: Anthropic.MessageParam[] = [{ role: 'user', content: prompt }];

for (;;) {
  const { content } = await anthropic.messages
    .stream({
      model,
      max_tokens: 8192,
      messages,
      tools: tools.definitions, // Holdfast
    })
    .finalMessage();
  for (const block of content) if (block.type === 'text') console.log(block.text);
  const results = await tools.run(content); // Holdfast
  if (results.length === 0) break;
  messages.push({ role: 'assistant', content }, { role: 'user', content: results });
}
