// The same small agent in each framework. A step makes its tools anew and keeps its state in a file, as a new process would.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { HoldfastClient, ToolkitOptions } from 'holdfast/client';

export interface Setup {
  client: HoldfastClient;
  options: ToolkitOptions & { session: string; strict?: boolean };
  model: { url: string; name: string; key: string };
  file: string;
  signal?: AbortSignal;
}

/** For each call that has paused, in order. The last one stands for any further calls. */
export type Answer = 'approve' | 'reject' | 'inbox';

/** Without answers it starts the run, or goes on with one that died. */
export type Step = (setup: Setup, answers?: Answer[]) => Promise<{ paused: boolean; text?: string }>;

export const REASON = 'Not today';
export const answerAt = (answers: Answer[], at: number) => answers[at] ?? answers.at(-1)!;
export const load = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : undefined);
export const save = (file: string, text: string) => writeFileSync(file, text);
