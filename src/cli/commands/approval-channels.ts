import type { Command } from 'commander';
import { parseAge } from '../age.js';
import { connectToApi } from '../connect.js';
import { printAnswer, printJson, printTable, tell, wantsJson } from '../terminal/output.js';

export function addApprovalChannelCommands(program: Command): void {
  program
    .command('links')
    .description('make single-use links with which approvers decide a request')
    .argument('<request>', 'its id, from "holdfast approvals"')
    .option('--for <name>', "a token's name (default: everyone whose approval is wanted)")
    .option('--expires <age>', 'such as 2h or 7d, and at most 30d (default: 3d)')
    .action(makeLinks);

  const users = program
    .command('slack-users')
    .description("say whose token a Slack user's buttons act under");
  users
    .command('list', { isDefault: true })
    .description('list the Slack users who can decide')
    .action(listUsers);
  users
    .command('add')
    .description('let a Slack user decide as a token')
    .argument('<user>', 'the member ID in their Slack profile, such as U012AB3CD')
    .argument('<approver>', "the token's name")
    .action(async (user: string, approver: string) => {
      const added = await (await connectToApi()).slackUsers.add({ user, approver });
      printAnswer(added, `${added.user} now decides as ${added.approver}.`);
    });
  users
    .command('remove')
    .description('end that; the token stays')
    .argument('<user>')
    .action(async (user: string) => {
      const removed = await (await connectToApi()).slackUsers.remove(user);
      printAnswer(removed, `${removed.user} no longer decides as ${removed.approver}.`);
    });
}

async function makeLinks(id: string, options: { for?: string; expires?: string }): Promise<void> {
  const expiresInMs = options.expires === undefined ? undefined : parseAge(options.expires, '--expires');
  const links = await (await connectToApi()).approvalLinks.create(id, { approver: options.for, expiresInMs });
  if (wantsJson()) return printJson({ links });
  printTable(
    ['APPROVER', 'EXPIRES', 'LINK'],
    links.map(({ approver, expiresAt, url }) => [approver, expiresAt, url]),
  );
  tell('Give each link only to its approver: whoever holds it decides in that name.');
}

async function listUsers(): Promise<void> {
  const users = await (await connectToApi()).slackUsers.list();
  if (wantsJson()) return printJson({ users });
  printTable(
    ['SLACK USER', 'APPROVER', 'ADDED BY'],
    users.map(({ user, approver, createdBy }) => [user, approver, createdBy]),
  );
}
