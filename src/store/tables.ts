import type { DescendantsTable, WorktreesTable } from './tables/agents.js';
import type { ApprovalLink, SlackUser } from './tables/approval-channels.js';
import type { ApprovalsTable, GrantsTable } from './tables/approvals.js';
import type { ArtifactsTable } from './tables/artifacts.js';
import type { AttachmentsTable } from './tables/attachments.js';
import type { AuditTable } from './tables/audit.js';
import type { CallsTable, JournalTable } from './tables/calls.js';
import type { CheckpointsTable, RewindsTable } from './tables/checkpoints.js';
import type { ClientCallsTable } from './tables/client-calls.js';
import type { ItemDependenciesTable } from './tables/dependencies.js';
import type { DocumentsTable, SecretKeysTable } from './tables/documents.js';
import type { EventsTable } from './tables/events.js';
import type { ForgeLoginsTable } from './tables/forge-logins.js';
import type { HostRequestsTable, HostsTable, WorkersTable } from './tables/hosts.js';
import type { ItemsTable } from './tables/items.js';
import type { JobActionsTable } from './tables/job-actions.js';
import type { RepoItemsTable } from './tables/job-repos.js';
import type {
  ItemDiffsTable,
  JobHostsTable,
  JobSpendingTable,
  JobsTable,
  LanesTable,
} from './tables/jobs.js';
import type { MetadataTable } from './tables/metadata.js';
import type { McpCallsTable } from './tables/mcp-calls.js';
import type { ContextsTable, Hold, ModelWaiter, ProviderState, UsageTable } from './tables/models.js';
import type { OutboxTable } from './tables/outbox.js';
import type { EventWaitsTable, OutsideEventsTable } from './tables/outside-events.js';
import type { PartsTable } from './tables/parts.js';
import type { ScriptCallsTable, ScriptLogTable, ScriptsTable, ScriptTextsTable } from './tables/scripts.js';
import type {
  KnownFilesTable,
  MessagesTable,
  NotesTable,
  SearchTextsTable,
  SessionsTable,
} from './tables/sessions.js';
import type { SpendingTable } from './tables/spending.js';
import type { Schedule, Task, TaskRead } from './tables/tasks.js';
import type { ReceiptsTable, SharedTaskRow, TaskLink, Team } from './tables/teams.js';
import type { KeyedRequest, SignIn, Token } from './tables/tokens.js';
import type { TurnsTable } from './tables/turns.js';
import type { DeliveriesTable, WebhooksTable } from './tables/webhooks.js';

/** Every table, with the type of its rows. */
export interface Tables {
  approvalLinks: ApprovalLink;
  approvals: ApprovalsTable;
  artifacts: ArtifactsTable;
  attachments: AttachmentsTable;
  audit: AuditTable;
  calls: CallsTable;
  checkpoints: CheckpointsTable;
  clientCalls: ClientCallsTable;
  contexts: ContextsTable;
  deliveries: DeliveriesTable;
  descendants: DescendantsTable;
  documents: DocumentsTable;
  errands: HostRequestsTable;
  eventWaits: EventWaitsTable;
  events: EventsTable;
  forgeLogins: ForgeLoginsTable;
  grants: GrantsTable;
  holds: Hold;
  hosts: HostsTable;
  itemDependencies: ItemDependenciesTable;
  itemDiffs: ItemDiffsTable;
  items: ItemsTable;
  jobActions: JobActionsTable;
  jobHosts: JobHostsTable;
  jobSpending: JobSpendingTable;
  jobs: JobsTable;
  journal: JournalTable;
  knownFiles: KnownFilesTable;
  lanes: LanesTable;
  mcpCalls: McpCallsTable;
  messages: MessagesTable;
  metadata: MetadataTable;
  migrations: { version: number; appliedAt: number };
  modelWaiters: ModelWaiter;
  notes: NotesTable;
  outbox: OutboxTable;
  outsideEvents: OutsideEventsTable;
  parts: PartsTable;
  providers: ProviderState;
  receipts: ReceiptsTable;
  repoItems: RepoItemsTable;
  requests: KeyedRequest;
  rewinds: RewindsTable;
  schedules: Schedule;
  scriptCalls: ScriptCallsTable;
  scriptLog: ScriptLogTable;
  scriptTexts: ScriptTextsTable;
  scripts: ScriptsTable;
  searchTexts: SearchTextsTable;
  secretKeys: SecretKeysTable;
  sessions: SessionsTable;
  sharedTasks: SharedTaskRow;
  signIns: SignIn;
  slackUsers: SlackUser;
  spending: SpendingTable;
  taskLinks: TaskLink;
  taskReads: TaskRead;
  tasks: Task;
  teams: Team;
  tokens: Token;
  turns: TurnsTable;
  usage: UsageTable;
  webhooks: WebhooksTable;
  workers: WorkersTable;
  worktrees: WorktreesTable;
}
