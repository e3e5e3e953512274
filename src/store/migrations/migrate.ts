import type { Db } from '../store.js';
import { createCore } from './001-core.js';
import { createAgents } from './002-agents.js';
import { createTeams } from './003-teams.js';
import { createTasks } from './004-tasks.js';
import { createModels } from './005-models.js';
import { createJobs } from './006-jobs.js';
import { createPool } from './007-pool.js';
import { createHosts } from './008-hosts.js';
import { createAccess } from './009-access.js';
import { createTimes } from './010-times.js';
import { createWebhooks } from './011-webhooks.js';
import { createOwners } from './012-owners.js';
import { createSecrets } from './013-secrets.js';
import { createCrashes } from './014-crashes.js';
import { createMergeQueue } from './015-merge-queue.js';
import { markUnchangedItems } from './016-unchanged-items.js';
import { indexItemTurns } from './017-item-turns.js';
import { createJobActions } from './018-job-actions.js';
import { createParts } from './019-parts.js';
import { createFollowing } from './020-following.js';
import { createDependencies } from './021-dependencies.js';
import { addItemSteps } from './022-item-steps.js';
import { createRepos } from './023-repos.js';
import { createRebuilds } from './024-rebuilds.js';
import { createScripts } from './025-scripts.js';
import { createArtifacts } from './026-artifacts.js';
import { createInputs } from './027-inputs.js';
import { addCallDelays } from './028-call-delays.js';
import { addPolicies } from './029-policies.js';
import { createClientCalls } from './030-client-calls.js';
import { createApprovalChannels } from './031-approval-channels.js';
import { createMcpCalls } from './032-mcp-calls.js';
import { keepAttachmentsBySession } from './033-attachments.js';
import { createSearch } from './034-search.js';
import { createSpending } from './035-spending.js';
import { createCheckpoints } from './036-checkpoints.js';
import { addDecisionHistory } from './037-decisions.js';

type Migration = (db: Db) => Promise<void>;

/** Append only. A migration that has been released never changes. */
const MIGRATIONS: readonly Migration[] = [
  createCore,
  createAgents,
  createTeams,
  createTasks,
  createModels,
  createJobs,
  createPool,
  createHosts,
  createAccess,
  createTimes,
  createWebhooks,
  createOwners,
  createSecrets,
  createCrashes,
  createMergeQueue,
  markUnchangedItems,
  indexItemTurns,
  createJobActions,
  createParts,
  createFollowing,
  createDependencies,
  addItemSteps,
  createRepos,
  createRebuilds,
  createScripts,
  createArtifacts,
  createInputs,
  addCallDelays,
  addPolicies,
  createClientCalls,
  createApprovalChannels,
  createMcpCalls,
  keepAttachmentsBySession,
  createSearch,
  createSpending,
  createCheckpoints,
  addDecisionHistory,
];

/** Runs inside one transaction, so a crash or a second process can never leave half a schema. Returns those that it ran. */
export async function migrate(db: Db): Promise<Migration[]> {
  await db.schema
    .createTable('migrations')
    .ifNotExists()
    .addColumn('version', 'integer', (column) => column.primaryKey())
    .addColumn('appliedAt', 'bigint')
    .execute();
  const applied = (await db.selectFrom('migrations').select('version').execute()).length;
  if (applied > MIGRATIONS.length) {
    throw new Error(
      `it has schema version ${applied}, and this Holdfast knows only ${MIGRATIONS.length}. Upgrade Holdfast`,
    );
  }
  for (const [index, migration] of MIGRATIONS.entries()) {
    if (index < applied) continue;
    await migration(db);
    await db
      .insertInto('migrations')
      .values({ version: index + 1, appliedAt: Date.now() })
      .execute();
  }
  return MIGRATIONS.slice(applied);
}
