import type { Command } from 'commander';
import type { WebhookDeliveryView, WebhookRequest, WebhookView } from '../../client/index.js';
import { InputError } from '../../errors/input-error.js';
import { NOTIFICATION_TYPES } from '../../store/tables/webhooks.js';
import { listLabels } from '../../text/labels.js';
import { connect } from '../connect.js';
import { readInput } from '../input.js';
import { withMetaOption } from '../metadata-flag.js';
import { positiveNumber } from '../numbers.js';
import { print, printAnswer, printJson, printTable, tell, wantsJson } from '../terminal/output.js';

export function addWebhookCommands(program: Command): void {
  const webhooks = program.command('webhooks').description('send notifications to Slack, or to any URL');
  webhooks.command('list', { isDefault: true }).description('list webhooks').action(listWebhooks);
  withMetaOption(webhooks.command('add'), 'only work that has this label')
    .description('add a webhook, and show its secret once')
    .argument('<url>', 'where to send; "-" reads it from stdin, which keeps it out of the shell\'s history')
    .option(
      '--events <list>',
      `some of ${NOTIFICATION_TYPES.join(', ')} (default: those about waiting requests, jobs, scripts and turns)`,
      (list: string, earlier?: string[]) => [...(earlier ?? []), ...list.split(/[\s,]+/).filter(Boolean)],
    )
    .option('--format <format>', 'json or slack (default: slack for hooks.slack.com, otherwise json)')
    .option('--name <name>', 'what to call it in lists')
    .option('--group <group>', 'only requests that this group of approvers is asked about')
    .option(
      '--input',
      "show a request's input, which may hold a file's content (default: with --group, --links or --buttons)",
    )
    .option('--no-input', 'never show it')
    .option('--links', 'send a single-use link for each approver, for a mailer of your own')
    .option(
      '--buttons <file>',
      "give Slack's messages Approve and Deny; the file holds the app's signing secret",
    )
    .action(addWebhook);
  webhooks
    .command('remove')
    .description('remove a webhook')
    .argument('<id>')
    .action(async (id: string) => {
      const removed = await (await connect()).webhooks.remove(id);
      printAnswer(removed, `Removed ${removed.id}.`);
    });
  webhooks
    .command('test')
    .description('send a test message now')
    .argument('<id>')
    .action(async (id: string) => {
      const result = await (await connect()).webhooks.test(id);
      printAnswer(result, result.delivered ? 'Delivered.' : `Not delivered: ${result.error}.`);
      process.exitCode = result.delivered ? 0 : 1;
    });
  webhooks
    .command('deliveries')
    .description('list recent deliveries and their errors, newest first')
    .argument('[id]', 'only those of this webhook')
    .option('--status <status>', 'pending, delivered, failed or dropped')
    .option('--limit <count>', 'how many', positiveNumber, 50)
    .action(listDeliveries);
}

async function listWebhooks(): Promise<void> {
  const webhooks = await (await connect()).webhooks.list();
  if (wantsJson()) return printJson({ webhooks });
  printTable(
    ['WEBHOOK', 'NAME', 'STATUS', 'FORMAT', 'TO', 'EVENTS', 'OPTIONS'],
    webhooks.map((it) => [
      it.id,
      it.name ?? '',
      it.status,
      it.format,
      it.origin,
      it.events.join(','),
      optionsOf(it),
    ]),
  );
}

function optionsOf(webhook: WebhookView): string {
  return [
    ...(webhook.group === undefined ? [] : [`group ${webhook.group}`]),
    ...listLabels(webhook.metadata),
    ...(['input', 'links', 'buttons'] as const).filter((option) => webhook[option]),
  ].join(', ');
}

type AddOptions = Omit<WebhookRequest, 'url'> & { buttons?: string; meta?: WebhookRequest['metadata'] };

async function addWebhook(given: string, { buttons, meta: metadata, ...options }: AddOptions): Promise<void> {
  if (given === '-' && buttons === '-')
    throw new InputError('Only one of the URL and the signing secret can come from stdin.');
  const url = given === '-' ? await readInput(given) : given;
  const slackSigningSecret = buttons === undefined ? undefined : await readInput(buttons);
  const added = await (await connect()).webhooks.add({ ...options, url, metadata, slackSigningSecret });
  if (wantsJson()) return printJson(added);
  print(`Added ${added.id}, for ${added.events.join(', ')}.`);
  print(`Signing secret: ${added.secret}`);
  tell(`Neither the secret nor the URL is shown again. Try it with "holdfast webhooks test ${added.id}".`);
}

async function listDeliveries(
  webhook: string | undefined,
  options: { status?: WebhookDeliveryView['status']; limit: number },
): Promise<void> {
  const { deliveries } = await (await connect()).webhooks.deliveries({ ...options, webhook });
  if (wantsJson()) return printJson({ deliveries });
  const rows = deliveries.map(({ id, type, createdAt, status, attempts, nextAttemptAt = '', ...rest }) => {
    return [id, rest.webhook, type, createdAt, status, String(attempts), nextAttemptAt, rest.error ?? ''];
  });
  printTable(['DELIVERY', 'WEBHOOK', 'TYPE', 'CREATED', 'STATUS', 'TRIES', 'NEXT', 'ERROR'], rows);
}
