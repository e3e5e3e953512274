import { Option, type Command } from 'commander';
import { listenVariables } from '../../config/exposure.js';
import { locateHome } from '../../config/home.js';
import { connectWithKeys } from '../connect.js';
import type { StatusReport } from '../service/report.js';
import type { WorkerFlags } from '../service/worker.js';
import { describeHost } from '../terminal/hosts.js';
import { print, printAnswer, printJson, wantsJson } from '../terminal/output.js';

export function addServiceCommands(program: Command): void {
  program
    .command('up')
    .description('start whichever of engine, worker and API is not running')
    .option('--foreground', 'stay, and stop the service on Ctrl-C')
    .option('--restart', "stop the service first, so that it takes up this shell's variables")
    .addOption(listenOption())
    .action(async ({ foreground, restart }: { foreground?: boolean; restart?: boolean }) => {
      if (foreground) {
        const { upForeground } = await import('../service/foreground.js');
        return upForeground(locateHome(), process.env, { restart, onReady: printStatus });
      }
      const status = await (await import('../service/up.js')).up(locateHome(), process.env, { restart });
      await connectWithKeys();
      printStatus(status);
    });

  program
    .command('down')
    .description('stop the service; running commands and parked work are picked up at the next start')
    .action(async () => {
      await (await import('../service/down.js')).down(locateHome());
      printStatus(await (await import('../service/status.js')).status(locateHome(), process.env));
    });

  program
    .command('status')
    .description('show which parts of the service run, and which hosts work waits for')
    .action(showStatus);

  addInstallCommands(program.command('service').description('have systemd or launchd start the service'));

  program
    .command('api')
    .description('run only the API and the console, in the foreground')
    .addOption(listenOption())
    .action(async () => {
      await import('../../server/main.js');
    });

  program
    .command('worker')
    .description('run a worker in the foreground')
    .option('--pool <name>', "put this home's host in a pool (HOLDFAST_POOL)")
    .option(
      '--homes <dir>',
      'use the first home in this folder that is free, for replicas that share a volume',
    )
    .option(
      '--wait-for-commands',
      'on SIGTERM, wait for running commands too, for a container that would end them',
    )
    .action(async (flags: WorkerFlags) => {
      const { runWorker } = await import('../service/worker.js');
      await runWorker(flags, process.env);
    });
}

function addInstallCommands(service: Command): void {
  service
    .command('install')
    .description("start the service at boot, with this shell's settings; run it again to change them")
    .option('--with-keys', "also save this shell's model keys, so that agents go on after a reboot")
    .addOption(listenOption())
    .action(async ({ withKeys = false }: { withKeys?: boolean }) => {
      const { initSystemFor, install } = await import('../service/install/install.js');
      const installed = await install(initSystemFor(locateHome(), process.env), process.env, withKeys);
      await connectWithKeys();
      if (wantsJson()) return printJson(installed);
      print(`The service runs under ${installed.system}: ${installed.file}`);
      installed.notes.forEach(print);
    });

  service
    .command('uninstall')
    .description('stop the installed service, and no longer start it at boot; its data stays')
    .action(async () => {
      const { initSystemFor, uninstall } = await import('../service/install/install.js');
      const system = initSystemFor(locateHome(), process.env);
      const removed = await uninstall(system, locateHome());
      printAnswer(
        { removed, file: system.file },
        removed ? `Removed ${system.file}.` : 'The service is not installed for this home.',
      );
    });

  service
    .command('run')
    .description('run the service in the foreground with the saved settings, as systemd or launchd does')
    .action(async () => {
      const { savedVariables } = await import('../service/install/variables.js');
      Object.assign(process.env, savedVariables(locateHome()));
      const { upForeground } = await import('../service/foreground.js');
      await upForeground(locateHome(), process.env, { onReady: printStatus });
    });
}

/** It sets the variables, which is how the setting reaches the API's own process. */
function listenOption(): Option {
  return new Option(
    '--listen <address>',
    'PORT, HOST or HOST:PORT for the API (default: loopback)',
  ).argParser((text) => {
    Object.assign(process.env, listenVariables(text));
    return text;
  });
}

async function showStatus(): Promise<void> {
  printStatus(await (await import('../service/report.js')).reportStatus(locateHome(), process.env));
}

function printStatus(status: StatusReport): void {
  if (wantsJson()) return printJson(status);
  const { api, engine, workers, hosts = [] } = status;
  const engineDetails = [
    engine?.pid ? `pid ${engine.pid}` : 'an existing cluster',
    engine?.ui && `UI at ${engine.ui}`,
  ];
  print(
    `engine  ${engine ? `${engine.address} (${engineDetails.filter(Boolean).join(', ')})` : 'not running'}`,
  );
  print(`worker  ${workers.map(({ pid }) => `pid ${pid}`).join(', ') || 'not running'}`);
  print(`api     ${api ? `${api.url} (pid ${api.pid})` : 'not running'}`);
  if (hosts.length > 1 || hosts[0]?.status !== 'present')
    for (const host of hosts) print(`host    ${describeHost(host)}`);
}
