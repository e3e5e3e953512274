import type { Environment } from '../../src/config/home.js';
import type { Agents } from './agents/serve.js';

/** One system under test, running, with a scratch HOME and working directory of its own. */
export interface Contender extends Agents {
  folder: string;
  /** The roots of the processes that run its agents. */
  pids(): Promise<number[]>;
  /** Its Temporal or PostgreSQL server. */
  serverPids(): Promise<number[]>;
  /** The processor time so far, for one that has several kinds of process. */
  cpuByPart?(): Record<string, number>;
  /** Each of its agents is a process. */
  loopsInChildren?: boolean;
  /** Bytes in its store. */
  stored(): Promise<number>;
  /** Kills what runs the agent's loop, but not the command, and starts it again. */
  crash(): Promise<void>;
  dispose(): Promise<void>;
}

export type Start = (modelEnv: Environment) => Promise<Contender>;
