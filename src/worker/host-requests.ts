import { findDenial, findPolicy, saveRules } from '../approvals/host-requests.js';
import { findChangedFiles } from '../approvals/outdated.js';
import { inspectWorkspace } from '../hosts/inspect-workspace.js';
import type { AnyHostRequest } from '../hosts/run-request.js';
import { wakeFollower } from '../jobs/follow/follower.js';
import { JOB_HOST_REQUESTS } from '../jobs/host-requests.js';
import { stopLostCommands } from '../jobs/hosts/lose.js';
import { showCommitDiffs } from '../jobs/patterns/host-diffs.js';
import { listToolsHere } from '../registry/listing/on-host.js';
import { relocateProject } from '../relocation/project.js';
import { findSource } from '../scripts/calls/nested.js';
import { deleteHere } from '../sessions/delete.js';
import { forkHere } from '../sessions/fork.js';
import { collectFiles } from '../sessions/gc.js';
import { checkOnHost, distrustOnHost, listTrustedOnHost, trustOnHost } from '../sessions/projects.js';
import { changesHere } from '../sessions/rewind/changes.js';
import { finishRewind } from '../sessions/rewind/restore.js';
import { rewindHere, undoHere } from '../sessions/rewind/rewind.js';
import { removeRemains } from '../sessions/session-files.js';
import { readTask, showTask } from '../tasks/host-requests.js';

/** Everything that a worker does with its host's files when asked from elsewhere. */
export const HOST_REQUESTS: readonly AnyHostRequest[] = [
  collectFiles,
  deleteHere,
  findChangedFiles,
  findDenial,
  findPolicy,
  findSource,
  forkHere,
  inspectWorkspace,
  listToolsHere,
  readTask,
  relocateProject,
  removeRemains,
  rewindHere,
  finishRewind,
  undoHere,
  changesHere,
  saveRules,
  showTask,
  checkOnHost,
  listTrustedOnHost,
  trustOnHost,
  distrustOnHost,
  ...JOB_HOST_REQUESTS,
  showCommitDiffs,
  stopLostCommands,
  wakeFollower,
];
