// Holdfast as an MCP server, and commands about the MCP servers that it uses, which need no service.
import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { shellEnvironment } from '../../config/environment.js';
import { createHome, locateHome, type Environment } from '../../config/home.js';
import type { RemoteEndpoint } from '../../config/mcp/entry.js';
import { requireDirectory } from '../../config/require-directory.js';
import type { Settings } from '../../config/settings.js';
import { readTuning } from '../../config/tuning.js';
import { InputError } from '../../errors/input-error.js';
import { connect, isRemote } from '../connect.js';
import {
  collect,
  settingsFlags,
  settingsRequest,
  withPermissionOptions,
  type PermissionOptions,
} from '../flags.js';
import { indent, print, printAnswer, printJson, tell, visible, wantsJson } from '../terminal/output.js';

interface McpOptions {
  cwd?: string;
  mcpConfig?: string[];
  trust?: boolean;
  scope?: string;
  browser?: boolean;
}

export function addMcpCommands(program: Command): void {
  const mcp = program
    .command('mcp')
    .description('serve the tools over MCP; list MCP servers, and sign in to them');
  withPermissionOptions(mcp.command('serve', { isDefault: true }))
    .description("offer Holdfast's tools and jobs to an MCP client on stdio (the default)")
    .option('--session <name>', 'go on in this session, or start it (default: a new one)')
    .option('--model <name>', 'lets jobs have a prompt, for this model')
    .action(serve);
  const add = (name: string, description: string): Command =>
    mcp
      .command(name)
      .description(description)
      .option('--cwd <dir>', 'the project (default: this folder)')
      .option('--mcp-config <file>', 'another file of MCP servers (repeatable)', collect)
      .option('--trust', "trust the project's .mcp.json, this time");
  add('list', 'connect to each server and show its state').action(list);
  add('login', 'sign in to a remote server with OAuth')
    .argument('<server>')
    .option('--scope <scopes>', 'further scopes to ask for, separated by spaces')
    .option('--no-browser', 'only print the address to visit')
    .action(signIn);
  add('logout', "forget a server's tokens").argument('<server>').action(signOut);
}

async function serve(options: PermissionOptions & { session?: string; model?: string }): Promise<void> {
  const [{ serveMcpOnStdio }, { newSession, sessionFor }] = await Promise.all([
    import('../../server/mcp/stdio.js'),
    import('../../server/mcp/sessions.js'),
  ]);
  const cwd = options.cwd === undefined ? undefined : resolve(options.cwd);
  const scope = {
    ...settingsFlags(options),
    session: options.session ?? newSession(),
    model: options.model,
    defaultCwd: process.cwd(),
    ...(isRemote()
      ? { cwd }
      : { cwd: cwd && requireDirectory(cwd, '--cwd'), env: shellEnvironment(process.env) }),
  };
  // A client that starts the server again gets a new session, and may still repeat a call of the old one.
  const origin = options.session ?? sessionFor([cwd ?? process.cwd(), settingsFlags(options), options.model]);
  serveMcpOnStdio({ scope, origin, connect, tell }, readTuning().maxRequestBytes);
}

async function settingsFor({ cwd, mcpConfig, trust }: McpOptions): Promise<Settings> {
  const { loadSettings } = await import('../../config/load-settings.js');
  const settings = loadSettings(settingsRequest({ cwd, mcpConfig, trust }));
  settings.notices.forEach(tell);
  return settings;
}

async function list(options: McpOptions): Promise<void> {
  const { mcpServers, env } = await settingsFor(options);
  const [{ McpConnections }, { describeTools }] = await Promise.all([
    import('../../mcp/connections.js'),
    import('../../mcp/describe.js'),
  ]);
  const connections = new McpConnections(locateHome().root);
  const reports = await describeTools(
    { connections, servers: mcpServers, env: { ...process.env, ...env } },
    Infinity,
  );
  await connections.close();
  const servers = reports.map((report, index) => ({
    ...report,
    source: mcpServers[index]?.source,
    tools: report.state === 'ready' ? report.tools.map(({ name }) => name) : [],
  }));
  if (servers.some(({ state }) => state !== 'ready')) process.exitCode = 1;
  if (wantsJson()) return printJson({ servers });
  if (servers.length === 0) print('No MCP server is in use. Name one in .mcp.json, or pass --mcp-config.');
  for (const entry of servers) {
    const detail =
      entry.state === 'ready' ? `tools: ${entry.tools.length}, protocol: ${entry.protocol}` : entry.reason;
    const remedy =
      entry.state === 'failed' ? '\nCheck its entry in that file, and that the server runs.' : '';
    print(
      visible(
        `${entry.server}: ${entry.state.replace('_', ' ')} (${entry.source?.file})\n${indent(detail + remedy)}`,
      ),
    );
  }
}

async function remoteEndpoint(
  name: string,
  options: McpOptions,
): Promise<{ endpoint: RemoteEndpoint; env: Environment }> {
  const { mcpServers, env: settingsEnv } = await settingsFor(options);
  const env = { ...process.env, ...settingsEnv };
  const [{ serverName }, { expandEndpoint }] = await Promise.all([
    import('../../config/mcp/entry.js'),
    import('../../config/mcp/variables.js'),
  ]);
  const config = mcpServers.find((server) => server.name === serverName(name));
  const known = mcpServers.map((server) => server.name).join(', ') || 'none';
  if (!config) throw new InputError(`No MCP server is called ${JSON.stringify(name)}. Configured: ${known}.`);
  const endpoint = expandEndpoint(config, env);
  if (endpoint.type === 'stdio')
    throw new InputError(
      `${name} is a local program, which has no sign-in. Give it credentials in its "env".`,
    );
  return { endpoint, env };
}

async function signIn(server: string, options: McpOptions): Promise<void> {
  const { endpoint, env } = await remoteEndpoint(server, options);
  const [{ login }, { explain }] = await Promise.all([
    import('../../mcp/oauth/login.js'),
    import('../../mcp/unavailable.js'),
  ]);
  const visit = ({ href }: URL): void => {
    tell(`To sign in to ${server}, open ${href}`);
    if (!options.browser || !process.stderr.isTTY) return;
    spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [href], { stdio: 'ignore', detached: true })
      .on('error', () => tell('No browser could be started, so open that address yourself.'))
      .unref();
  };
  await login({ holdfastHome: createHome().root, endpoint, env, scope: options.scope, visit }).catch(
    (error: unknown) => {
      throw new Error(`Could not sign in to ${server}: ${explain(error)}`);
    },
  );
  printAnswer({ server, signedIn: true }, visible(`Signed in to ${server}.`));
}

async function signOut(server: string, options: McpOptions): Promise<void> {
  const { url } = (await remoteEndpoint(server, options)).endpoint;
  const { removeCredentials } = await import('../../mcp/oauth/credentials.js');
  const removed = removeCredentials(locateHome().root, url);
  printAnswer(
    { server, signedIn: false },
    visible(removed ? `Signed out of ${server}.` : `You were not signed in to ${server}.`),
  );
}
