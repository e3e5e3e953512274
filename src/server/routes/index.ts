import type { Route } from '../route.js';
import { accessRoutes } from './access.js';
import { approvalChannelRoutes } from './approval-channels.js';
import { approvalRoutes } from './approvals.js';
import { artifactRoutes } from './artifacts.js';
import { auditRoutes } from './audit.js';
import { clientCallRoutes } from './client-calls.js';
import { eventRoutes } from './events.js';
import { hostRoutes } from './hosts.js';
import { jobActionRoutes } from './job-actions.js';
import { jobLogRoutes } from './job-logs.js';
import { jobPartRoutes } from './job-parts.js';
import { jobProgressRoutes } from './job-progress.js';
import { jobRepoRoutes } from './job-repos.js';
import { jobRedoRoutes } from './job-redo.js';
import { jobSyncRoutes } from './job-sync.js';
import { jobPullRequestRoutes } from './job-pull-requests.js';
import { jobRoutes } from './jobs.js';
import { outsideEventRoutes } from './outside-events.js';
import { projectRoutes } from './projects.js';
import { mcpCallRoutes } from './mcp-calls.js';
import { metricsRoutes } from './metrics.js';
import { modelKeyRoutes } from './model-keys.js';
import { rewindRoutes } from './rewinds.js';
import { scriptRoutes } from './scripts.js';
import { sessionRoutes } from './sessions.js';
import { sessionActionRoutes } from './session-actions.js';
import { taskRoutes } from './tasks.js';
import { toolRoutes } from './tools.js';
import { transcriptRoutes } from './transcript.js';
import { turnRoutes } from './turns.js';
import { usageRoutes } from './usage.js';
import { webhookRoutes } from './webhooks.js';

export const ROUTES: readonly Route[] = [
  ...turnRoutes,
  ...approvalRoutes,
  ...sessionRoutes,
  ...sessionActionRoutes,
  ...rewindRoutes,
  ...transcriptRoutes,
  ...taskRoutes,
  ...artifactRoutes,
  ...jobRoutes,
  ...jobProgressRoutes,
  ...jobPartRoutes,
  ...jobPullRequestRoutes,
  ...jobLogRoutes,
  ...jobActionRoutes,
  ...jobSyncRoutes,
  ...jobRepoRoutes,
  ...jobRedoRoutes,
  ...scriptRoutes,
  ...toolRoutes,
  ...clientCallRoutes,
  ...outsideEventRoutes,
  ...mcpCallRoutes,
  ...eventRoutes,
  ...projectRoutes,
  ...modelKeyRoutes,
  ...hostRoutes,
  ...accessRoutes,
  ...auditRoutes,
  ...usageRoutes,
  ...webhookRoutes,
  ...approvalChannelRoutes,
  ...metricsRoutes,
];
