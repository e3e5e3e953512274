import type { Command } from 'commander';
import type { UsageOptions } from '../usage.js';

export function addUsageCommand(program: Command): void {
  program
    .command('usage')
    .description('show tokens and cost by day, model, project and job')
    .option('--by <names>', 'one table, split by some of day, model, project and job, such as day,model')
    .option('--since <day>', 'a date, the last days or weeks such as 7d or 4w, or all (default: 30d)')
    .option('--until <date>', 'the first day to leave out')
    .option('--time-zone <name>', "in which days begin, such as UTC (default: this machine's)")
    .option('--model <name>', 'only this model')
    .option('--project <dir>', 'only this project')
    .option('--job <id>', "only this job, or this script's run")
    .option('--csv', 'print CSV, for a spreadsheet')
    .action(async (options: UsageOptions) => (await import('../usage.js')).showUsage(options));
}
