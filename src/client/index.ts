// The typed client. It imports only types from the rest of Holdfast, so it loads neither Temporal nor the store.
import type { HoldfastEvent } from '../store/tables/events.js';
import { Auth, Tokens } from './access.js';
import { ApprovalLinks, SlackUsers } from './approval-channels.js';
import { Approvals, Grants } from './approvals.js';
import { Artifacts } from './artifacts.js';
import { Audit } from './audit.js';
import { ClientCalls } from './client-calls.js';
import { ClientTools } from './client-tools.js';
import { streamEvents, type EventQuery } from './events.js';
import { Hosts } from './hosts.js';
import { Jobs } from './jobs.js';
import { McpCalls } from './mcp-calls.js';
import { ModelKeys } from './model-keys.js';
import { Projects } from './projects.js';
import { Rewinds } from './rewinds.js';
import { Scripts } from './scripts.js';
import { Sessions } from './sessions.js';
import { Tasks } from './tasks.js';
import { openToolkit, type Toolkit, type ToolkitOptions } from './toolkit/toolkit.js';
import { Tools } from './tools.js';
import { Transport, type ClientOptions } from './transport.js';
import { Turns } from './turns.js';
import { Usage } from './usage.js';
import { Webhooks } from './webhooks.js';

export type {
  MeView,
  NewTokenView,
  SignInCodeView,
  SignInView,
  TokenRequest,
  TokenView,
} from '../contract/access.js';
export type { Wire } from './wire.js';
export type {
  ApprovalGroupSummary,
  ApprovalGroupView,
  ApprovalGroupsPage,
  ApprovalView,
  DecisionRequest,
  DecisionView,
  GrantView,
  HistoryPage,
  HistoryQuery,
} from '../contract/approvals.js';
export type {
  DeletionView,
  ExportRecord,
  MessageReceiptView,
  ForkRequest,
  ForkView,
  GcRequest,
  GcView,
  InterruptionView,
} from '../contract/session-actions.js';
export type {
  LinksRequest,
  LinkView,
  SlackUserRequest,
  SlackUserView,
} from '../contract/approval-channels.js';
export type { ArtifactSummary, ArtifactView } from '../contract/artifacts.js';
export type {
  ClaimRequest,
  ClaimView,
  ClientCallResult,
  ClientCallsPage,
  ClientCallView,
  ClientToolDeclaration,
} from '../contract/client-tools.js';
export type { ClientTool, ClientToolContext, ServeOptions } from './client-tools.js';
export type { OutsideEventView } from '../contract/outside-events.js';
export type { HostView, RetirementView, StatusView } from '../contract/hosts.js';
export type { ScheduleView, TaskOutputPage, TaskSummary, TaskView } from '../contract/tasks.js';
export type { CallView, CallsQuery, ToolView, ToolsRequest, ToolsView } from '../contract/tools.js';
export type { McpCallRequest, McpCallView, McpDelivery } from '../contract/mcp-calls.js';
export type { MendRequest, MendResult } from '../contract/job-mend.js';
export type {
  JobPatterns,
  Outlier,
  Pattern,
  PatternEdit,
  PatternPiece,
  PatternVariation,
} from '../contract/job-patterns.js';
export type { PartFollowingView, PullRequestsView } from '../contract/part-following.js';
export type { PartView, PublishRequest, PublishResult } from '../contract/parts.js';
export type { ActionView } from '../contract/job-actions.js';
export type { JobDrift } from '../contract/job-drift.js';
export type { RepoBundle, RepoCounts, RepoView } from '../contract/job-repos.js';
export type { RebuildSummary, RedoRequest, RevertRequest } from '../contract/job-rebuild.js';
export type { SyncRequest, SyncResult } from '../contract/job-sync.js';
export type { LogEntry, LogPage, LogSubject } from '../contract/job-logs.js';
export type {
  ItemStates,
  ItemView,
  JobChanges,
  JobFailures,
  JobHistory,
  JobRequest,
  JobView,
  RetryRequest,
} from '../contract/jobs.js';
export type {
  ScriptCallFilter,
  ScriptCallsPage,
  ScriptCallView,
  ScriptCounts,
  ScriptLogEntry,
  ScriptLogPage,
  ScriptPhaseView,
  ScriptRequest,
  ScriptResumption,
  ScriptSourceView,
  ScriptSummary,
  ScriptView,
} from '../contract/scripts.js';
export type { AttachmentRequest, AttachmentSummary, AttachmentView } from '../contract/attachments.js';
export type { Metadata } from '../contract/metadata.js';
export type {
  ChangedFile,
  ChangesPage,
  RestorationView,
  RewindPoint,
  RewindPointsView,
  RewindRequest,
  RewindView,
  UndoRequest,
  UndoView,
} from '../contract/rewinds.js';
export type { SessionDetail, SessionView } from '../contract/sessions.js';
export type {
  CallDetail,
  CallSummary,
  TranscriptCall,
  TranscriptEntry,
  TranscriptPage,
} from '../contract/transcript.js';
export type { ResultView, TurnRequest, TurnView } from '../contract/turns.js';
export type {
  NewWebhookView,
  WebhookDeliveryView,
  WebhookRequest,
  WebhookTestView,
  WebhookView,
} from '../contract/webhooks.js';
export type {
  UsageQuery,
  UsageReportView,
  UsageRowView,
  UsageSplit,
  UsageSumView,
} from '../contract/usage.js';
export type { AuditEntryView, AuditQuery } from '../contract/audit.js';
export type {
  CheckRequest,
  CheckView,
  RelocationRequest,
  RelocationView,
  TrustRequest,
  TrustView,
} from '../contract/projects.js';
export type { CallFormat } from '../contract/loop.js';
export type { DefinitionOptions, Definitions, ToolDefinition } from './toolkit/definitions.js';
export { TurnStoppedError, type PendingCalls, type WaitOptions } from './toolkit/pending.js';
export type { ModelResponse } from './toolkit/read-response.js';
export type { ChatReplyMessage, Replies, ReplyBlock, ResponsesReplyItem } from './toolkit/reply.js';
export type { RunOptions, Toolkit, ToolkitOptions } from './toolkit/toolkit.js';
export { HoldfastError } from './error.js';
export type { ClientOptions, EventQuery, HoldfastEvent };

export class HoldfastClient {
  readonly turns: Turns;
  readonly approvals: Approvals;
  readonly grants: Grants;
  readonly sessions: Sessions;
  readonly tasks: Tasks;
  readonly rewinds: Rewinds;
  readonly artifacts: Artifacts;
  readonly clientTools: ClientTools;
  readonly clientCalls: ClientCalls;
  readonly jobs: Jobs;
  readonly scripts: Scripts;
  readonly hosts: Hosts;
  readonly tools: Tools;
  readonly auth: Auth;
  readonly tokens: Tokens;
  readonly webhooks: Webhooks;
  readonly approvalLinks: ApprovalLinks;
  readonly slackUsers: SlackUsers;
  readonly audit: Audit;
  readonly usage: Usage;
  readonly projects: Projects;
  readonly modelKeys: ModelKeys;
  readonly mcpCalls: McpCalls;
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
    this.auth = new Auth(this.#transport);
    this.tokens = new Tokens(this.#transport);
    this.webhooks = new Webhooks(this.#transport);
    this.approvalLinks = new ApprovalLinks(this.#transport);
    this.slackUsers = new SlackUsers(this.#transport);
    this.audit = new Audit(this.#transport);
    this.usage = new Usage(this.#transport);
    this.projects = new Projects(this.#transport);
    this.modelKeys = new ModelKeys(this.#transport);
    this.mcpCalls = new McpCalls(this.#transport);
    this.turns = new Turns(this.#transport);
    this.approvals = new Approvals(this.#transport);
    this.grants = new Grants(this.#transport);
    this.tasks = new Tasks(this.#transport);
    this.rewinds = new Rewinds(this.#transport);
    this.artifacts = new Artifacts(this.#transport);
    this.clientTools = new ClientTools(this.#transport);
    this.clientCalls = new ClientCalls(this.#transport);
    this.jobs = new Jobs(this.#transport);
    this.scripts = new Scripts(this.#transport);
    this.hosts = new Hosts(this.#transport);
    this.tools = new Tools(this.#transport);
    this.sessions = new Sessions(this.#transport);
  }

  /** Durable tools for an agent loop of your own. */
  toolkit(options: ToolkitOptions): Promise<Toolkit> {
    return openToolkit(this.#transport, options);
  }

  /** Yields each event once, in order, through any number of lost connections. */
  events(query: EventQuery = {}): AsyncGenerator<HoldfastEvent> {
    return streamEvents(this.#transport, query);
  }
}
