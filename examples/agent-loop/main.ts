// An agent loop on the Anthropic SDK, with durable tools.
//
//   holdfast up
//   ANTHROPIC_API_KEY=... npx tsx examples/agent-loop/main.ts MODEL "Add a test for the parser" conversation.json
//
// With the file, you can kill it at any moment: the same command goes on from there, and no call runs twice.
// A call that needs a person waits for `holdfast approve`, or for the console.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import Anthropic from '@anthropic-ai/sdk';
import { connect } from 'holdfast/client';

const [model, prompt, file] = process.argv.slice(2);
if (!model || !prompt) throw new Error('Give a model, a prompt and, to survive a crash, a file.');

const anthropic = new Anthropic();
const { session, messages }: { session: string; messages: Anthropic.MessageParam[] } =
  file && existsSync(file)
    ? JSON.parse(await readFile(file, 'utf8'))
    : { session: randomUUID(), messages: [{ role: 'user', content: prompt }] };

/** A rename replaces the file whole, so a crash never leaves half of it. */
async function save(conversation: object): Promise<void> {
  if (!file) return;
  await writeFile(`${file}.new`, JSON.stringify(conversation), { flush: true });
  await rename(`${file}.new`, file);
}

const tools = await connect().toolkit({ cwd: process.cwd(), session, mode: 'acceptEdits' });
for (;;) {
  if (messages.at(-1)?.role === 'user') {
    const request = { model, max_tokens: 8192, messages, tools: tools.definitions };
    const { content, stop_reason } = await anthropic.messages.stream(request).finalMessage();
    if (stop_reason === 'max_tokens') throw new Error('The response was cut off.');
    messages.push({ role: 'assistant', content });
    await save({ session, messages }); // Before its calls run, so that a restart hands over the same ones
    for (const block of content) if (block.type === 'text') console.log(block.text);
  }
  const results = await tools.run(messages.at(-1)!, { key: messages.length });
  if (results.length === 0) break;
  messages.push({ role: 'user', content: results });
}
