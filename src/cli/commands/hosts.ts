import type { Command } from 'commander';
import { countOf } from '../../text/count.js';
import { connect } from '../connect.js';
import { printHosts } from '../terminal/hosts.js';
import { print, printJson, wantsJson } from '../terminal/output.js';

export function addHostCommands(program: Command): void {
  const hosts = program.command('hosts').description('list or retire hosts');
  hosts
    .command('list', { isDefault: true })
    .description('list the hosts, and the work that each has')
    .option('--all', 'include those that were retired')
    .action(async ({ all }: { all?: boolean }) => {
      const listed = await (await connect()).hosts.list({ retired: all });
      return wantsJson() ? printJson({ hosts: listed }) : printHosts(listed);
    });

  hosts
    .command('retire')
    .description('give up a host that is gone for good: its open work ends, and none of it runs again')
    .argument('<host>')
    .action(async (name: string) => {
      const ended = await (await connect()).hosts.retire(name);
      if (wantsJson()) return printJson(ended);
      const { host, turns, tasks, schedules } = ended;
      print(
        `Retired ${host}. That ended ${countOf(turns, 'turn')}, ${countOf(tasks, 'task')} and ${countOf(schedules, 'schedule')}.`,
      );
    });
}
