import type { JobSpec } from '../../config/job-spec.js';
import { stepsOf } from '../../config/job-steps.js';
import { fixedVariables, itemVariables } from '../../jobs/environment/job-variables.js';
import { shellWord } from '../../jobs/report/commands.js';
import { itemEnvironment, renderText, type ItemData } from '../../jobs/template.js';
import { countOf, formatCount } from '../../text/count.js';
import { indent, print, printJson, visible, wantsJson } from '../terminal/output.js';
import { describeWork, renderStep } from './dry-run-steps.js';

/** At a terminal. A pipe gets them all. */
const MOST_SHOWN = 20;

/** What a job with `repos` shows in place of its items. */
interface Overview {
  facts: object;
  heading: string;
  lines: string[];
  listing?: string;
}

export function printDryRun(
  spec: JobSpec,
  items: readonly ItemData[],
  redirected: readonly string[],
  overview?: Overview,
): void {
  const [item] = items;
  if (!item) return;
  const first = {
    item: item.key,
    env: { ...fixedVariables(spec), ...itemVariables(spec, item), ...itemEnvironment(item) },
    task: spec.task && renderStep(spec.task, item),
    steps: spec.steps && stepsOf(spec).map((step) => renderStep(step, item)),
    commit:
      spec.isolation === 'none'
        ? undefined
        : spec.commit
          ? renderText(spec.commit, item)
          : `${spec.name}: ${item.key}`,
  };
  if (wantsJson())
    return printJson({
      dryRun: true,
      spec,
      counts: { total: items.length },
      items,
      first,
      ...overview?.facts,
    });

  const all = overview?.lines ?? items.map(({ key }) => key);
  const shown = process.stdout.isTTY ? all.slice(0, MOST_SHOWN) : all;
  const more = all.length - shown.length;
  const keys = shown.map((key) => (key.includes('\n') ? shellWord(key) : key));
  const where =
    spec.isolation === 'none'
      ? `in ${spec.repo} itself`
      : `in worktrees of ${spec.remote ?? spec.repo}, from ${spec.base} onto ${spec.branch ?? 'a new branch'}`;
  const heading = `${countOf(items.length, 'item')}, ${spec.concurrency} at a time${spec.pool ? ` over the pool ${spec.pool}` : ''}, ${where}`;
  const sections = {
    [`${spec.name}: ${overview?.heading ?? heading}`]: [
      ...keys,
      ...(more > 0 ? [`… and ${formatCount(more)} more (a pipe, or --json, gets them all)`] : []),
    ].join('\n'),
    'Items, listed in each repository when it is opened (ITEM stands for one below)': overview?.listing,
    'Setup, once in each worktree': spec.setup,
    'Ignored paths that last from item to item (keep)': spec.keep?.join('\n'),
    'Pointed at the worktree in place of your checkout': redirected.join(', '),
    "The first item's variables": Object.entries(first.env)
      .map(([name, value]) => `${name}=${shellWord(value)}`)
      .join('\n'),
    "Passed to the job's own commands (passEnv)": spec.passEnv?.join(', '),
    ...describeWork(spec, item),
    'What it may change without asking (mayChange)':
      spec.mayChange && (spec.mayChange.map((glob) => renderText(glob, item)).join('\n') || 'nothing'),
    'Its check': spec.verify,
    'What mends a failed check (mend)': spec.mend?.run,
    'Its commit': first.commit,
    'The final check': spec.finalVerify,
  };
  for (const [title, body] of Object.entries(sections))
    if (body) print(visible(`${title}:\n${indent(body)}\n`));
  const hint = spec.isolation === 'none' ? '' : ' Add --try 3 to run three and see their diffs.';
  print(`This was a dry run: no item was started.${hint}`);
}
