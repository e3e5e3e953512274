import type { Command } from 'commander';
import { wholeNumber } from '../numbers.js';

export function addPatternsCommand(job: Command): void {
  job
    .command('patterns')
    .description('group the items by like change, and show what varies and the outliers')
    .argument('<id>')
    .argument('[pattern]', 'the id of a pattern, or "outliers": list all of its items')
    .option('--after <position>', 'only the later items, in a job too large to group at once', wholeNumber)
    .action(async (id: string, pattern: string | undefined, options: { after?: number }) =>
      (await import('../jobs/patterns.js')).printPatterns(id, pattern, options),
    );
}
