import { ChatAnthropic } from '@langchain/anthropic';
import { Command, MemorySaver } from '@langchain/langgraph';
import { holdfastTools, type HoldfastInterrupt } from 'holdfast/langchain';
import { createAgent } from 'langchain';
import { deserialize, serialize } from 'node:v8';
import { load, REASON, save, type Setup, type Step } from './agent.js';

class FileSaver extends MemorySaver {
  constructor(private readonly file: string) {
    super();
    const saved = load(file);
    if (saved) Object.assign(this, deserialize(Buffer.from(saved, 'base64')));
  }
  override put(...args: Parameters<MemorySaver['put']>) {
    return super.put(...args).finally(() => this.flush());
  }
  override putWrites(...args: Parameters<MemorySaver['putWrites']>) {
    return super.putWrites(...args).finally(() => this.flush());
  }
  private flush() {
    save(this.file, serialize({ storage: this.storage, writes: this.writes }).toString('base64'));
  }
}

export const chatModel = ({ url, name, key }: Setup['model']) =>
  new ChatAnthropic({ model: name, apiKey: key, anthropicApiUrl: url, streaming: true, maxTokens: 1000 });

export const step: Step = async ({ client, options, model, file, signal }, answers) => {
  const isNew = load(file) === undefined;
  const tools = await holdfastTools(client, options);
  const agent = createAgent({ model: chatModel(model), tools, checkpointer: new FileSaver(file) });
  const config = { configurable: { thread_id: 'thread' }, durability: 'sync' as const, signal };
  const { tasks } = await agent.graph.getState(config);
  const asked = tasks.flatMap(({ interrupts }) => interrupts)[0]?.value as HoldfastInterrupt | undefined;
  const decisions = {
    approve: { behavior: 'allow' },
    reject: { behavior: 'deny', reason: REASON },
    inbox: {},
  };
  const resume = asked && answers && new Command({ resume: { id: asked.id, ...decisions[answers[0]!] } });
  const input = isNew ? { messages: [{ role: 'user', content: 'Go' }] } : (resume ?? null);
  const result = await agent.invoke(input as never, config);
  const value = result.__interrupt__?.[0]?.value as HoldfastInterrupt | undefined;
  if (value?.type === 'holdfast.stopped') throw new Error(value.reason);
  return { paused: value !== undefined, text: result.messages.at(-1)?.text };
};
