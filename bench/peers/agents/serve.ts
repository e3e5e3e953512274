// Each peer runs in a process of its own, and takes its orders over IPC.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export interface Agents {
  /** Both resolve with the model's last words. */
  run(id: string, prompt: string): Promise<string>;
  /** Goes on with an agent whose process was killed. */
  resume(id: string): Promise<string>;
}

export interface Order {
  id: string;
  /** Without one, the agent is resumed. */
  prompt?: string;
}

export type Report = { id: string } & ({ text: string } | { error: string });

export const MODEL = 'claude-haiku-4-5';
export const MOST_STEPS = 1000;
export const MOST_AT_ONCE = 500;

export function serve(agents: Agents): void {
  const report = (message: Report | 'ready'): void => void process.send?.(message);
  process.on('message', ({ id, prompt }: Order) => {
    (prompt === undefined ? agents.resume(id) : agents.run(id, prompt)).then(
      (text) => report({ id, text }),
      (error: Error) =>
        report({ id, error: error.cause instanceof Error ? error.cause.message : error.message }),
    );
  });
  process.on('disconnect', () => process.exit());
  report('ready');
}

/** The cheapest way to run a command from Node, for the peers that bring no tool of their own. */
export async function bash({ command }: { command: string }): Promise<string> {
  return (await promisify(execFile)('bash', ['-c', command])).stdout;
}
