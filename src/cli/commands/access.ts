import { resolve } from 'node:path';
import { Option, type Command } from 'commander';
import type { AuditQuery, TokenRequest, TokenView } from '../../client/index.js';
import { momentOf, parseAge } from '../age.js';
import { connectToApi } from '../connect.js';
import {
  drained,
  print,
  printAnswer,
  printJson,
  printTable,
  tell,
  visible,
  wantsJson,
} from '../terminal/output.js';

interface CreateOptions {
  role: TokenRequest['role'];
  approve: boolean;
  folder?: string[];
  group?: string[];
  expires?: string;
}

export function addAccessCommands(program: Command): void {
  const tokens = program.command('tokens').description('list, create or revoke named tokens for the API');
  tokens
    .command('list', { isDefault: true })
    .description('list the named tokens')
    .action(async () => {
      const listed = await (await connectToApi()).tokens.list();
      if (wantsJson()) printJson({ tokens: listed });
      else printTable(['NAME', 'ROLE', 'CREATED BY', 'LAST USED', 'EXPIRES'], listed.map(rowOf));
    });
  tokens
    .command('create')
    .description('make a token, and print it this once')
    .argument('<name>', 'recorded with each of its decisions')
    .addOption(
      new Option('--role <role>', 'what it may do')
        .choices(['viewer', 'approver', 'operator'])
        .makeOptionMandatory(),
    )
    .option(
      '--no-approve',
      "for an agent's operator token: it uses only its own work, and cannot decide or loosen rules",
    )
    .option(
      '--folder <dir>',
      'with --no-approve: where it may work; repeatable (default: trusted projects)',
      (dir: string, earlier?: string[]) => [...(earlier ?? []), resolve(dir)],
    )
    .option(
      '--group <name>',
      "a group for which it approves under a policy; repeatable. An approver then sees only its groups' requests",
      (group: string, earlier?: string[]) => [...(earlier ?? []), group],
    )
    .option('--expires <age>', 'such as 12h, 90d or 2w (default: never)')
    .action(create);
  tokens
    .command('revoke')
    .description('end a token, with its browsers and open streams')
    .argument('<name>')
    .action(async (name: string) => {
      const token = await (await connectToApi()).tokens.revoke(name);
      printAnswer(token, `Revoked ${token.name}.`);
    });

  program
    .command('audit')
    .description('export who decided what, and why')
    .addOption(new Option('--format <format>', 'how').choices(['jsonl', 'csv']).default('jsonl'))
    .option('--since <time>', 'a date (UTC), a time with its zone, or an age such as 7d')
    .option('--until <time>', 'before this; written as --since is')
    .option('--session <name>', 'only this session or job, and its sub-agents')
    .option('--automatic', 'add what rules, hooks, modes and the classifier decided')
    .action(exportAudit);
}

function rowOf({
  name,
  role,
  mayApprove,
  folders,
  groups,
  createdBy,
  lastUsedAt,
  expiresAt,
}: TokenView): string[] {
  const where = folders?.join(', ') ?? 'trusted projects';
  const rights = role === 'operator' && !mayApprove ? `operator, no approving, in ${where}` : role;
  const expiry = expiresAt && Date.parse(expiresAt) <= Date.now() ? `${expiresAt} (expired)` : expiresAt;
  return [
    name,
    groups ? `${rights}, for ${groups.join(', ')}` : rights,
    createdBy,
    lastUsedAt ?? 'never',
    expiry ?? 'never',
  ];
}

async function create(
  name: string,
  { role, approve, folder: folders, group: groups, expires }: CreateOptions,
): Promise<void> {
  const expiresInMs = expires === undefined ? undefined : parseAge(expires, '--expires');
  const request = { name, role, folders, groups, expiresInMs, mayApprove: approve ? undefined : false };
  const created = await (await connectToApi()).tokens.create(request);
  if (wantsJson()) return printJson(created);
  print(created.token);
  tell('Keep it now: it cannot be shown again. Use it as HOLDFAST_TOKEN, beside HOLDFAST_URL.');
}

async function exportAudit({ format, ...given }: AuditQuery & { format: 'jsonl' | 'csv' }): Promise<void> {
  const query = {
    ...given,
    since: momentOf(given.since, '--since'),
    until: momentOf(given.until, '--until'),
  };
  const { audit } = await connectToApi();
  if (wantsJson()) return printJson({ entries: await audit.list(query) });
  // Escapes mean the same in JSON. In CSV they would change the text, so only a terminal gets them.
  const isEscaped = format === 'jsonl' || process.stdout.isTTY;
  for await (const piece of audit.export({ ...query, format })) {
    process.stdout.write(isEscaped ? visible(piece) : piece);
    await drained();
  }
}
