// Every command loads this, so the modules that declare commands import nothing heavy until their action runs.
import { Command } from 'commander';
import { installedVersion } from '../config/installation.js';
import { addAccessCommands } from './commands/access.js';
import { addApprovalChannelCommands } from './commands/approval-channels.js';
import { addApprovalCommands } from './commands/approvals.js';
import { addArtifactCommands } from './commands/artifacts.js';
import { addChatCommand } from './commands/chat.js';
import { addGuardCommands } from './commands/guard.js';
import { addHostCommands } from './commands/hosts.js';
import { addJobCommands } from './commands/jobs.js';
import { addLogCommands } from './commands/logs.js';
import { addMcpCommands } from './commands/mcp.js';
import { addOutsideCommands } from './commands/outside.js';
import { addRewindCommands } from './commands/rewind.js';
import { addTaskCommands } from './commands/tasks.js';
import { addPermissionCommands } from './commands/permissions.js';
import { addPluginCommands } from './commands/plugins.js';
import { addRecoveryCommands } from './commands/recovery.js';
import { addScriptCommands } from './commands/scripts.js';
import { addServiceCommands } from './commands/service.js';
import { addSessionCommands } from './commands/sessions.js';
import { addToolCommands } from './commands/tools.js';
import { addDoctorCommands } from './commands/doctor.js';
import { addTurnCommands } from './commands/turns.js';
import { addWebhookCommands } from './commands/webhooks.js';
import { addUiCommand } from './commands/ui.js';
import { addUsageCommand } from './commands/usage.js';
import { enableJson } from './terminal/output.js';

export function createProgram(): Command {
  const program = new Command('holdfast')
    .description("Runs AI agents' tool calls durably: once, through any crash.")
    .version(installedVersion())
    .option('--json', 'print one JSON object, and nothing else, on stdout')
    .on('option:json', enableJson)
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();

  addChatCommand(program);
  addTurnCommands(program);
  addJobCommands(program);
  addScriptCommands(program);
  addApprovalCommands(program);
  addUiCommand(program);
  addSessionCommands(program);
  addRewindCommands(program);
  addLogCommands(program);
  addUsageCommand(program);
  addTaskCommands(program);
  addArtifactCommands(program);
  addOutsideCommands(program);
  addPermissionCommands(program);
  addGuardCommands(program);
  addMcpCommands(program);
  addPluginCommands(program);
  addToolCommands(program);
  addWebhookCommands(program);
  addApprovalChannelCommands(program);
  addAccessCommands(program);
  addRecoveryCommands(program);
  addDoctorCommands(program);
  addHostCommands(program);
  addServiceCommands(program);
  return program;
}
