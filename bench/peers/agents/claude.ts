// The Claude Agent SDK with its own Bash tool and no other. Each agent is a process, and a session can be resumed.
import { query, type Options } from '@anthropic-ai/claude-agent-sdk';
import { MODEL, serve } from './serve.js';

async function ask(prompt: string, session: Options): Promise<string> {
  const options: Options = { model: MODEL, tools: ['Bash'], allowedTools: ['Bash'], settingSources: [] };
  for await (const message of query({ prompt, options: { ...options, ...session } })) {
    if (message.type !== 'result') continue;
    if (message.subtype === 'success') return message.result;
    throw new Error(message.subtype);
  }
  throw new Error('The query ended without a result');
}

serve({ run: (id, prompt) => ask(prompt, { sessionId: id }), resume: (id) => ask('Go on.', { resume: id }) });
