// LangGraph's tool-calling graph with its SQLite checkpointer, at the default durability.
import { join } from 'node:path';
import { ChatAnthropic } from '@langchain/anthropic';
import { tool } from '@langchain/core/tools';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { BASH_TOOL } from './bash-tool.js';
import { bash, MODEL, MOST_STEPS, serve } from './serve.js';

const { parameters: schema, ...described } = BASH_TOOL;
const tools = [tool((input) => bash(input as { command: string }), { ...described, schema })];
const model = new ChatAnthropic({ model: MODEL, maxTokens: 1000 }).bindTools(tools);

const graph = new StateGraph(MessagesAnnotation)
  .addNode('model', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addNode('tools', new ToolNode(tools))
  .addEdge(START, 'model')
  .addConditionalEdges('model', toolsCondition)
  .addEdge('tools', 'model')
  .compile({ checkpointer: SqliteSaver.fromConnString(join(process.env.HOME ?? '', 'checkpoints.db')) });

async function invoke(id: string, prompt?: string): Promise<string> {
  const input = prompt === undefined ? null : { messages: [{ role: 'user', content: prompt }] };
  const { messages } = await graph.invoke(input, {
    configurable: { thread_id: id },
    recursionLimit: MOST_STEPS,
  });
  return messages.at(-1)?.text ?? '';
}

serve({ run: invoke, resume: (id) => invoke(id) });
