// Frees what only running work needs. Transcripts, events and artifacts stay, so every session can still be resumed.
import { lstat, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { sessionFolder } from '../config/home.js';
import { askHost, defineHostRequest, unlessAway } from '../hosts/requests.js';
import { envFileOf, ownerOf } from '../runtime/paths.js';
import type { Service } from '../runtime/service.js';
import { abandonedJobs, removeAbandonedJob } from '../store/abandoned-jobs.js';
import { eraseUnneeded } from '../store/erasure.js';
import { eraseForgeLogins } from '../store/forge-logins.js';
import { listHosts } from '../store/hosts.js';
import { journalKeys, removeJournalEntries } from '../store/journal.js';
import { purgeIndex } from '../store/search/purge.js';
import { takeCensus, type Census } from './census.js';
import { isOlder, liveSpools, namesIn } from './leftovers.js';
import { orphanRepoFiles } from './orphan-repos.js';
import { oldCheckpoints, trimCaches } from './rewind/clean-up.js';
import { receiptOwner } from './steer.js';

interface Files {
  spools: number;
  outputs: number;
  bytes: number;
}

interface Rows {
  journalEntries: number;
  environments: number;
  abandonedJobs: number;
}

export interface Collected extends Files, Rows {
  /** Why some hosts' files were left. */
  notices?: string[];
}

/** A file that nothing owns may belong to work that began after the census, and a job may still be loading. */
const YOUNGEST_ORPHAN_MS = 60 * 60 * 1000;
const TIMEOUT_MS = 10 * 60 * 1000;

export async function collectGarbage(
  service: Service,
  olderThanMs: number,
  dryRun: boolean,
): Promise<Collected> {
  const { store } = service;
  const others = (await listHosts(store.db)).filter(
    ({ id, status }) => id !== service.host && status !== 'retired',
  );
  const notices: string[] = [];
  const freed = await Promise.all(
    [service.host, ...others.map(({ id }) => id)].map((host) =>
      unlessAway(
        askHost(service, host, collectFiles, { olderThanMs, dryRun }, { timeoutMs: TIMEOUT_MS }),
        (absence) => {
          notices.push(`${absence} Its files were left.`);
          return { spools: 0, outputs: 0, bytes: 0 };
        },
      ),
    ),
  );
  const total = (what: keyof Files): number => freed.reduce((sum, files) => sum + files[what], 0);
  return {
    spools: total('spools'),
    outputs: total('outputs'),
    bytes: total('bytes'),
    ...(await collectRows(service, olderThanMs, dryRun)),
    notices: notices.length > 0 ? notices : undefined,
  };
}

export async function collectRows({ store }: Service, olderThanMs: number, dryRun: boolean): Promise<Rows> {
  const census = await takeCensus(store.db, Date.now() - olderThanMs);
  const owners = new Set([...census.oldTurns, ...[...census.dormant].map(receiptOwner)]);
  const entries = (await journalKeys(store.db)).filter((key) => owners.has(ownerOf(key)));
  const orphanCutoff = Date.now() - Math.max(olderThanMs, YOUNGEST_ORPHAN_MS);
  const jobs = await abandonedJobs(store.db, orphanCutoff);

  if (!dryRun) {
    for (const { id } of jobs) await removeAbandonedJob(store, id, orphanCutoff);
    if (entries.length > 0) await store.write((tx) => removeJournalEntries(tx, entries));
    // A deletion does this itself, unless it is cut off.
    await purgeIndex(store);
  }
  const environments =
    (await eraseUnneeded(store, census.cutoff, dryRun)) +
    (await eraseForgeLogins(store, census.cutoff, dryRun));
  return { journalEntries: entries.length, environments, abandonedJobs: jobs.length };
}

export const collectFiles = defineHostRequest(
  'collectFiles',
  async (service, { olderThanMs, dryRun }: { olderThanMs: number; dryRun: boolean }): Promise<Files> => {
    const now = Date.now();
    const orphanCutoff = now - Math.max(olderThanMs, YOUNGEST_ORPHAN_MS);
    const census = await takeCensus(service.store.db, now - olderThanMs);
    const spools = await oldSpools(service, census, orphanCutoff);
    const outputs = await oldOutputs(service, census, orphanCutoff);
    for (const path of await orphanRepoFiles(service.home, census.sessions))
      if (await isOlder(path, orphanCutoff)) outputs.push(path);
    outputs.push(...(await oldCheckpoints(service, census, { orphanCutoff, dryRun })));
    if (!dryRun) await trimCaches(service, census.cutoff);
    let bytes = 0;
    for (const path of [...spools, ...outputs]) {
      bytes += await sizeOf(path);
      if (!dryRun) await rm(path, { recursive: true, force: true });
    }
    return { spools: spools.length, outputs: outputs.length, bytes };
  },
);

async function oldSpools({ home }: Service, census: Census, orphanCutoff: number): Promise<string[]> {
  const old: string[] = [];
  for (const name of await namesIn(home.spools)) {
    const [owner, path] = [ownerOf(name), join(home.spools, name)];
    const isOrphan =
      owner.startsWith('t_') && !census.turns.has(owner) && (await isOlder(path, orphanCutoff));
    if ((isOrphan || census.oldTurns.has(owner)) && (await liveSpools(path)).length === 0) old.push(path);
  }
  return old;
}

async function oldOutputs({ home }: Service, census: Census, orphanCutoff: number): Promise<string[]> {
  const sessions = new Map(census.sessions.map((id) => [basename(sessionFolder(home, id)), id]));
  const old: string[] = [];
  for (const folder of await namesIn(home.outputs)) {
    const [session, outputs] = [sessions.get(folder), join(home.outputs, folder)];
    if (session === undefined) {
      if (await isOlder(outputs, orphanCutoff)) old.push(outputs);
      continue;
    }
    for (const name of await namesIn(outputs)) {
      const isOld =
        census.oldTurns.has(ownerOf(name)) ||
        (census.dormant.has(session) && (await isOlder(join(outputs, name), census.cutoff)));
      // What SessionStart hooks exported is needed again when the session is resumed.
      if (isOld && join(outputs, name) !== envFileOf({ outputs })) old.push(join(outputs, name));
    }
  }
  return old;
}

async function sizeOf(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  const sizes = await Promise.all((await namesIn(path)).map((name) => sizeOf(join(path, name))));
  return sizes.reduce((sum, size) => sum + size, 0);
}
