// Which workers of this home were given tools by `startWorker`. Each keeps a file in the home, so that every process
// knows the same tools, with or without a service. The file outlives its worker, since the program may be restarting.
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment, Home } from '../../config/home.js';
import { readTuning } from '../../config/tuning.js';
import { isAlive, type ProcessIdentity } from '../../processes/identity.js';
import { readState, writeState } from '../../processes/state-file.js';
import type { CustomToolDescriptor } from '../../runtime/catalog-record.js';
import type { Tool } from '../../tools/tool.js';
import { standIn } from './descriptor.js';

export interface ToolWorkerRecord {
  id: string;
  identity: ProcessIdentity;
  tools: CustomToolDescriptor[];
  /** Where it takes calls from other workers. Absent once it is stopping. */
  url?: string;
  startedAt: number;
  seenAt: number;
}

export interface ToolWorker extends Pick<ToolWorkerRecord, 'id' | 'tools' | 'url'> {
  /** One that is `away` is expected back, so its tools are still offered. Only one that is `running` has a `url`. */
  status: 'running' | 'away' | 'gone';
}

/** The newest first. */
export function listToolWorkers(home: Home, env: Environment): ToolWorker[] {
  return readRecords(home)
    .sort((a, b) => b.startedAt - a.startedAt)
    .map((record): ToolWorker => {
      const { id, tools, url, seenAt } = record;
      if (isRunning(record)) return { id, tools, url, status: 'running' };
      return { id, tools, status: Date.now() - seenAt < readTuning(env).toolWorkerAwayMs ? 'away' : 'gone' };
    });
}

/** Changes whenever the tools that these workers add to a catalogue do. */
export function versionOf(workers: readonly ToolWorker[]): string {
  return workers.map(({ id, status }) => `${id}:${status}`).join();
}

export function standInsOf({ tools, status }: ToolWorker): Tool[] {
  return tools.map((tool) => ({ ...standIn(tool, { kind: 'worker' }), isUnlisted: status === 'gone' }));
}

export function saveToolWorker(home: Home, record: ToolWorkerRecord): void {
  mkdirSync(folderOf(home), { recursive: true, mode: 0o700 });
  writeState(fileOf(home, record), record);
}

/** A worker that has ended and shared a tool with this one was an earlier run of the same program. */
export function forgetPredecessors(home: Home, { tools }: ToolWorkerRecord): void {
  const names = new Set(tools.map(({ definition }) => definition.name));
  for (const other of readRecords(home)) {
    if (!isRunning(other) && other.tools.some(({ definition }) => names.has(definition.name)))
      rmSync(fileOf(home, other), { force: true });
  }
}

function isRunning({ url, identity }: ToolWorkerRecord): boolean {
  return url !== undefined && isAlive(identity);
}

function readRecords(home: Home): ToolWorkerRecord[] {
  const folder = folderOf(home);
  // Every stage comes here, and most homes have no such worker.
  if (!existsSync(folder)) return [];
  return readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => readState<ToolWorkerRecord>(join(folder, name)) ?? []);
}

function folderOf(home: Home): string {
  return join(home.run, 'tool-workers');
}

function fileOf(home: Home, { id }: ToolWorkerRecord): string {
  return join(folderOf(home), `${id}.json`);
}
