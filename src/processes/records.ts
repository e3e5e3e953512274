// The CLI loads this on every command, so it imports nothing heavy.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { identify, isAlive, type ProcessIdentity } from './identity.js';
import { installedBuild, installedVersion } from '../config/installation.js';
import { readState, writeState } from './state-file.js';

/** The supervisor keeps the others running. It is a process in the background, or `up --foreground` itself. */
export type Part = 'engine' | 'worker' | 'api' | 'supervisor';

export interface ProcessRecord {
  part: Part;
  identity: ProcessIdentity;
  /** Of the Holdfast that started it. */
  version: string;
  ready: boolean;
  /** Where this process's output starts in its log. */
  logOffset?: number;
  /** The engine's gRPC address. */
  address?: string;
  /** The API, or the engine's web UI. */
  url?: string;
  /** The host that the API was told to listen on. */
  bound?: string;
  /** The id of the build that it runs. */
  build?: string;
  /** The folder of the package that launched it. Absent if someone ran it by hand, as with `holdfast worker`. */
  launchedFrom?: string;
  /** A worker's environment, with every value hidden but those that choose a model or its address. */
  variables?: Record<string, string>;
  /** The proxies that a worker was started with, in words and without credentials. */
  proxies?: string;
  /** How long it may need after SIGTERM. */
  stopsWithinMs?: number;
  /** It is draining, so another may be started beside it. */
  leaving?: boolean;
}

/** The engine that the service was last started on. It outlives the processes. */
export type EngineChoice =
  { kind: 'embedded'; port: number; uiPort: number } | { kind: 'cluster'; address: string };

const RECORD_NAME = /^[a-z]+-\d+\.json$/;

function recordPath(home: Home, { part, identity }: Pick<ProcessRecord, 'part' | 'identity'>): string {
  return join(home.run, `${part}-${identity.pid}.json`);
}

/** Only those of `parts`, if any are given. */
function recordPaths(home: Home, parts: Part[] = []): string[] {
  if (!existsSync(home.run)) return [];
  return readdirSync(home.run)
    .filter((name) => RECORD_NAME.test(name))
    .filter((name) => parts.length === 0 || parts.some((part) => name.startsWith(`${part}-`)))
    .map((name) => join(home.run, name));
}

function readIfAlive(path: string): ProcessRecord | undefined {
  const record = readState<ProcessRecord>(path);
  return record?.identity && isAlive(record.identity) ? record : undefined;
}

/** The home's processes that are alive now, ready or not; only those of `parts`, if any are given. */
export function liveRecords(home: Home, ...parts: Part[]): ProcessRecord[] {
  return recordPaths(home, parts).flatMap((path) => readIfAlive(path) ?? []);
}

export function readyRecord(home: Home, part: Part): ProcessRecord | undefined {
  return liveRecords(home, part).find((record) => record.ready);
}

export function writeRecord(home: Home, record: ProcessRecord): void {
  writeState(recordPath(home, record), record);
}

export function dropDeadRecords(home: Home): void {
  for (const path of recordPaths(home)) if (!readIfAlive(path)) rmSync(path, { force: true });
}

/**
 * Calls `launch` unless a supervisor is alive. Only records that were dead beforehand are dropped: that of a supervisor
 * which is killed meanwhile is what tells the other parts to replace it.
 */
export async function ensureSupervisor(home: Home, launch: () => Promise<unknown>): Promise<void> {
  const dead = recordPaths(home).filter((path) => !readIfAlive(path));
  if (liveRecords(home, 'supervisor').length === 0) await launch();
  for (const path of dead) if (!readIfAlive(path)) rmSync(path, { force: true });
}

export function removeRecord(home: Home, record: ProcessRecord): void {
  rmSync(recordPath(home, record), { force: true });
}

/** A live process loses its record only when the home is deleted or moved. */
export function isRecorded(home: Home, record: ProcessRecord): boolean {
  return existsSync(recordPath(home, record));
}

export function ownRecord(home: Home, part: Part): ProcessRecord | undefined {
  return readIfAlive(recordPath(home, { part, identity: identify(process.pid)! }));
}

/** Whether the last supervisor was killed. One that is stopped takes its record with it. */
export function hasLostSupervisor(home: Home): boolean {
  const paths = recordPaths(home, ['supervisor']);
  return paths.length > 0 && !paths.some(readIfAlive);
}

/** Records this process as a ready part of the service. */
export function announce(
  home: Home,
  part: Exclude<Part, 'engine'>,
  details: Pick<ProcessRecord, 'url' | 'bound' | 'variables' | 'proxies' | 'stopsWithinMs' | 'leaving'> = {},
): ProcessRecord {
  if (part === 'api' && details.url) writeState(apiPortPath(home), Number(new URL(details.url).port));
  const identity = identify(process.pid)!;
  // What is installed may have changed since the launch.
  const launched = ownRecord(home, part) ?? { version: installedVersion(), build: installedBuild() };
  const record = { ...launched, part, identity, leaving: undefined, ready: !details.leaving, ...details };
  writeRecord(home, record);
  return record;
}

/** Whatever starts or stops a home's processes holds this lock. */
export function serviceLockPath(home: Home): string {
  return join(home.run, 'service.lock');
}

/** Removes this process's record, for a program that lives on after its part has stopped. */
export function withdraw(home: Home, part: Part): void {
  rmSync(join(home.run, `${part}-${process.pid}.json`), { force: true });
}

function apiPortPath(home: Home): string {
  return join(home.run, 'api-port.json');
}

/** The port that the API used last, which it tries first. */
export function recordedApiPort(home: Home): number | undefined {
  return readState<number>(apiPortPath(home));
}

function engineChoicePath(home: Home): string {
  return join(home.run, 'engine-choice.json');
}

export function recordedEngine(home: Home): EngineChoice | undefined {
  return readState<EngineChoice>(engineChoicePath(home));
}

export function recordEngine(home: Home, choice: EngineChoice): void {
  writeState(engineChoicePath(home), choice);
}
