#!/usr/bin/env node
// Every command starts here, so the modules that declare commands import nothing heavy until their action runs.
import { Command, CommanderError } from 'commander';
import { HoldfastError } from '../client/error.js';
import { InputError } from '../config/input-error.js';
import { installedVersion } from '../engine/installation.js';
import { addAccessCommands } from './commands/access.js';
import { addApprovalCommands } from './commands/approvals.js';
import { addHostCommands } from './commands/hosts.js';
import { addJobCommands } from './commands/jobs.js';
import { addLogCommands } from './commands/logs.js';
import { addMcpCommands } from './commands/mcp.js';
import { addTaskCommands } from './commands/tasks.js';
import { addPermissionCommands } from './commands/permissions.js';
import { addServiceCommands } from './commands/service.js';
import { addSessionCommands } from './commands/sessions.js';
import { addToolCommands } from './commands/tools.js';
import { addDoctorCommands } from './commands/doctor.js';
import { addTurnCommands } from './commands/turns.js';
import { addWebhookCommands } from './commands/webhooks.js';
import { addUiCommand } from './commands/ui.js';
import { printJson, tell } from './terminal/output.js';

const program = new Command('holdfast')
  .description("Runs AI agents' tool calls durably: once, through any crash.")
  .version(installedVersion())
  .option('--json', 'print one JSON object, and nothing else, on stdout')
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();

addTurnCommands(program);
addJobCommands(program);
addApprovalCommands(program);
addUiCommand(program);
addSessionCommands(program);
addLogCommands(program);
addTaskCommands(program);
addPermissionCommands(program);
addMcpCommands(program);
addToolCommands(program);
addWebhookCommands(program);
addAccessCommands(program);
addDoctorCommands(program);
addHostCommands(program);
addServiceCommands(program);

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? process.exitCode : 1),
);

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}

function report(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const message = error instanceof Error ? error.message : String(error);
  const refused = error instanceof HoldfastError && error.status !== undefined && error.status < 500;
  const isUsers = refused || error instanceof InputError || error instanceof CommanderError;
  const code = error instanceof HoldfastError ? error.code : isUsers ? 'invalid_request' : 'internal';
  if (!(error instanceof CommanderError)) tell(`holdfast: ${message}`);
  if (process.argv.includes('--json')) printJson({ error: { code, message } });
  return isUsers ? 2 : 1;
}
