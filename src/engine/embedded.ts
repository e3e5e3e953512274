import { relative } from 'node:path';
import type { Environment, Home } from '../config/home.js';
import { launch } from './launch.js';
import { readLogFrom } from './log-files.js';
import { choosePort, LOOPBACK } from './ports.js';
import { recordedEngine, recordEngine, writeRecord, type ProcessRecord } from '../processes/records.js';
import { isDiskFull } from '../store/storage-faults.js';
import { databaseVersion, engineFiles, hasDatabase, markDatabaseServed } from './engine-database.js';
import { requireRecentServer, serverVersionIn } from './engine-version.js';
import { serverCommand } from './server-command.js';

export interface EnginePorts {
  port: number;
  uiPort: number;
}

export const DYNAMIC_CONFIG = {
  // The default rate adds steps of 50 ms to every activity.
  'history.transferProcessorMaxPollRPS': 10_000,
  // The default lets timeouts fire up to a second late.
  'history.timerProcessorMaxTimeShift': '100ms',
  'system.enableActivityEagerExecution': true,
  'system.enableEagerWorkflowStart': true,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'matching.enableFairness': true,
  // The check calls Temporal's servers.
  'frontend.enableServerVersionCheck': false,
};

/** The ports of the last start, where they are still free. `moved` says that clients of the old address are lost. */
export async function chooseEnginePorts(home: Home): Promise<EnginePorts & { moved: boolean }> {
  const recorded = recordedEngine(home);
  const last = recorded?.kind === 'embedded' ? recorded : undefined;
  const port = await choosePort(last?.port, last?.uiPort);
  return { port, uiPort: await choosePort(last?.uiPort, port), moved: port !== last?.port };
}

/** The database must have been prepared. */
export function launchEngine(
  home: Home,
  env: Environment,
  binary: string,
  { port, uiPort }: EnginePorts,
): Promise<ProcessRecord> {
  recordEngine(home, { kind: 'embedded', port, uiPort });
  // Temporal's variables are meant for its clients; the server reads some of the same names.
  const inherited = Object.entries(env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  return launch(home, {
    part: 'engine',
    command: [...serverCommand(binary), ...serverArguments(home, { port, uiPort })],
    env: { ...Object.fromEntries(inherited), GOGC: '400' },
    details: { address: `${LOOPBACK}:${port}`, url: `http://${LOOPBACK}:${uiPort}` },
  });
}

function serverArguments(home: Home, { port, uiPort }: EnginePorts): string[] {
  return [
    'server',
    'start-dev',
    `--ip=${LOOPBACK}`,
    `--port=${port}`,
    `--ui-port=${uiPort}`,
    // Relative to the home, where it runs: the name goes into a URI, in which "?", "#" and "%" are not plain text.
    `--db-filename=${relative(home.root, engineFiles(home).database)}`,
    '--sqlite-pragma=journal_mode=WAL',
    '--sqlite-pragma=synchronous=FULL',
    ...Object.entries(DYNAMIC_CONFIG).map(
      ([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`,
    ),
  ];
}

/**
 * Marks a starting engine ready if it has printed its address, as it does once it serves. An answer on the port
 * would prove less: it could come from another server that took the port first.
 * @throws {InputError} if the server is too old.
 */
export function markEngineIfServing(home: Home, engine: ProcessRecord): 'starting' | 'ready' | 'unusable' {
  const log = readLogFrom(home, 'engine', engine.logOffset);
  const port = engine.address?.split(':')[1];
  const serves = log
    .split('\n')
    .some((line) => /^(temporal )?server\b/i.test(line) && line.endsWith(`:${port}`));
  if (!serves) return 'starting';
  const version = serverVersionIn(log);
  requireRecentServer(version);
  if (versionClash(home, version)) return 'unusable';
  markDatabaseServed(home, version!);
  writeRecord(home, { ...engine, ready: true });
  return 'ready';
}

/** For an engine that ended while starting: what is wrong with its database, if that was the cause. */
export function whyUnusable(home: Home, engine: ProcessRecord): string | undefined {
  if (!hasDatabase(home) || isDiskFull(home.root)) return undefined;
  const log = readLogFrom(home, 'engine', engine.logOffset);
  const error = /^(Error|panic): .*(sql|database|schema|persistence|cluster metadata).*/im.exec(log)?.[0];
  return versionClash(home, serverVersionIn(log)) ?? (error && `it would not open (${error})`);
}

function versionClash(home: Home, server: string | undefined): string | undefined {
  const made = databaseVersion(home);
  return made && server && made !== server ? `server ${made} made it, and this is ${server}` : undefined;
}
