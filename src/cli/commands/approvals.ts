import type { Command } from 'commander';
import type { DecisionRequest } from '../../client/index.js';
import { parseJson } from '../../config/json-text.js';
import { readTuning } from '../../config/tuning.js';
import { plural } from '../../text/clip.js';
import { describeReach, gatherGrants } from '../../text/grant-wording.js';
import { connect } from '../connect.js';
import type { HistoryOptions } from '../decisions.js';
import { withMetaFilter, type MetaOptions } from '../metadata-flag.js';
import { personName } from '../person.js';
import { readAnswers } from '../terminal/answers.js';
import { printInbox } from '../terminal/inbox.js';
import { print, printAnswer, printJson, printTable, tell, visible, wantsJson } from '../terminal/output.js';

interface DecisionOptions extends Pick<
  DecisionRequest,
  'reason' | 'group' | 'through' | 'session' | 'always' | 'save' | 'mode' | 'dryRun'
> {
  input?: string;
}

export function addApprovalCommands(program: Command): void {
  withMetaFilter(program.command('approvals'))
    .description('list the requests that wait for a person, or show one')
    .argument('[id]', 'a request or a group')
    .option('--session <name>', 'only this session and its sub-agents')
    .action(async (id: string | undefined, { meta, ...options }: MetaOptions & { session?: string }) => {
      const client = await connect();
      const isRequest = id !== undefined && !id.startsWith('grp_');
      const approvals = isRequest
        ? [await client.approvals.get(id)]
        : await client.approvals.list({ ...options, group: id, metadata: meta });
      if (wantsJson()) printJson({ approvals });
      else printInbox(approvals, { ...options, inFull: id !== undefined, ungrouped: meta !== undefined });
    });

  withMetaFilter(program.command('decisions'))
    .description('list what was decided, the latest first; "approvals ID" shows one whole')
    .option('--status <status>', 'approved, denied, edited, granted, expired or withdrawn')
    .option('--by <name>', 'only what this person decided, approved or edited')
    .option('--tool <name>', 'only calls of this tool')
    .option('--session <name>', 'only this session or job, and its sub-agents')
    .option('--search <text>', 'only those with this text in the request or its decision')
    .option('--since <time>', 'a date (UTC), a time with its zone, or an age such as 7d')
    .option('--until <time>', 'before this; written as --since is')
    .option('--limit <count>', 'how many to list, up to 1000', '50')
    .option('--after <cursor>', 'go on after the page that printed this')
    .action(async (options: HistoryOptions) => (await import('../decisions.js')).listDecisions(options));

  withDecisionOptions(program.command('approve'))
    .description('allow a waiting call')
    .option(
      '--always [rule]',
      'also grant a rule to its root session (repeatable; default: the suggested one)',
      collectRule,
    )
    .option('--save', "also save the rule to the project's local settings")
    .option('--dry-run', 'with --always: change nothing, and say how many waiting calls would run')
    .option('--mode <mode>', 'for a plan: the mode to go on in (default: default)')
    .option('--input <json>', 'run the call with this input in place of its own')
    .action((id: string, options: DecisionOptions) => decide(id, 'allow', options));

  withDecisionOptions(program.command('deny'))
    .description('refuse a waiting call; the model reads the reason')
    .action((id: string, options: DecisionOptions) => decide(id, 'deny', options));

  program
    .command('answer')
    .description("answer an agent's questions")
    .argument('<id>', 'a request')
    .argument(
      '<answers...>',
      'one for each question: a label, a number or your own words; for several choices, 1,3',
    )
    .option('--group', 'answer all waiting requests that ask the same')
    .action(async (id: string, given: string[], options: { group?: boolean }) => {
      const answers = readAnswers(await (await connect()).approvals.get(id), given);
      await sendDecision(id, { ...options, behavior: 'allow', answers });
    });

  addGrantCommands(
    program.command('grants').description('list or revoke the rules that people have granted'),
  );
}

function withDecisionOptions(command: Command): Command {
  return command
    .argument('<id>', 'a request or a group')
    .option('--group', 'decide all waiting requests like it')
    .option('--through <id>', 'with a group: leave out requests that came after this one')
    .option('--session <name>', 'with a group: only this session and its sub-agents')
    .option('--reason <text>', 'why');
}

function collectRule(rule: string, earlier?: string[] | true): string[] {
  return [...(Array.isArray(earlier) ? earlier : []), rule];
}

async function decide(id: string, behavior: 'allow' | 'deny', options: DecisionOptions): Promise<void> {
  const input =
    options.input === undefined ? undefined : await parseJson(options.input, '--input', readTuning());
  await sendDecision(id, { ...options, behavior, input: input as DecisionRequest['input'] });
}

async function sendDecision(id: string, decision: DecisionRequest): Promise<void> {
  const outcome = await (await connect()).approvals.decide(id, { ...decision, by: personName() });
  const { waiting, replaced, outdated = [], released, granted, savedTo, notices } = outcome;
  const decided = outcome.decided.filter((one) => !outdated.includes(one));
  notices.forEach(tell);
  if (wantsJson()) return printJson(outcome);
  if (decision.dryRun) return print(visible(describeReach(outcome)));
  const verb = decision.behavior === 'deny' ? 'Denied' : decision.answers ? 'Answered' : 'Approved';
  if (replaced) print(`The changed input falls under a policy, so a new request replaces ${replaced}.`);
  for (const { approval, stillNeeded } of waiting)
    print(`${replaced ? '' : 'Your approval is counted. '}${approval} still needs ${stillNeeded}.`);
  if (decided.length > 0)
    print(`${verb} ${decided.length === 1 ? decided[0] : `${decided.length} requests`}.`);
  if (granted.length > 0)
    print(visible(`Granted ${granted.join(', ')}, which released ${released.length} more.`));
  if (savedTo) print(visible(`Saved to ${savedTo}.`));
}

function addGrantCommands(grants: Command): void {
  grants
    .command('list', { isDefault: true })
    .description('list the grants in force')
    .option('--session <name>', 'only those of this root session')
    .action(async (options: { session?: string }) => {
      const listed = await (await connect()).grants.list(options);
      if (wantsJson()) return printJson({ grants: listed });
      printTable(
        ['GRANT', 'SESSION', 'RULE', 'BY', 'AT'],
        gatherGrants(listed).map(({ id, grants: [{ session, rule, by, createdAt }, ...others] }) => [
          id,
          others.length > 0 ? plural(others.length + 1, 'session') : session,
          rule,
          by,
          createdAt,
        ]),
      );
    });
  grants
    .command('revoke')
    .description('revoke a grant; later calls are asked about again')
    .argument('<id>', 'as listed; one that several sessions share is revoked in all')
    .action(async (id: string) => {
      const grant = await (await connect()).grants.revoke(id, personName());
      printAnswer(grant, visible(`Revoked ${grant.rule}.`));
    });
}
