import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { optionsSchema } from '../../src/config/options.js';
import type { ToolContext } from '../../src/tools/context.js';
import type { Tool } from '../../src/tools/tool.js';
import { scratch } from './scratch.js';

/** Calls tools directly, as one session would: known files and the directory carry over between calls. */
export function toolSession(root: string) {
  const state = scratch();
  const known = new Map<string, string>();
  const tasks = new Set<string>();
  const session = {
    cwd: root,
    context(overrides: Partial<ToolContext> = {}): ToolContext {
      const key = overrides.idempotencyKey ?? randomUUID();
      const journal: ToolContext['journal'] = {
        intent: undefined,
        begunBeforeReboot: false,
        recordIntent: async (intent) => void (journal.intent = JSON.parse(JSON.stringify(intent))),
      };
      return {
        cwd: session.cwd,
        workingDirectories: [root],
        userHome: process.env.HOME!,
        signal: new AbortController().signal,
        idempotencyKey: key,
        attempt: 1,
        env: {},
        callKey: key,
        caller: { session: 's', turn: 't' },
        progress: () => {},
        waitForEvent: () => Promise.reject(new Error('Only a running service has events')),
        outputs: join(state, 'outputs'),
        options: optionsSchema.parse({}),
        journal,
        files: { knownHash: async (path) => known.get(path), mayRead: () => true },
        commands: {
          env: { PATH: process.env.PATH!, HOME: process.env.HOME! },
          spool: join(state, 'spools', key),
        },
        task: {
          find: async () => (tasks.has(key) ? `task_${key}` : undefined),
          start: async () => (tasks.add(key), `task_${key}`),
        },
        ...overrides,
      };
    },
    async call<Input, Output, Progress>(
      tool: Tool<Input, Output, Progress>,
      raw: unknown,
      given?: ToolContext,
    ) {
      const context = given ?? session.context();
      const input = tool.normalize(tool.input.parse(raw), context);
      const problem = await tool.validateInput(input, context);
      if (problem) throw new Error(problem);
      const result = await tool.call(input, context);
      for (const [path, hash] of Object.entries(result.contextChange?.knownFiles ?? {}))
        known.set(path, hash);
      session.cwd = result.contextChange?.cwd ?? session.cwd;
      return { ...result, content: tool.render(result.data) };
    },
  };
  return session;
}
