// What an operator asks of a new webhook, with its defaults. No error quotes the URL or the secret, as a schema's would.
import type { WebhookRequest } from '../contract/webhooks.js';
import { InputError } from '../errors/input-error.js';
import { APPROVAL_NOTIFICATIONS, USUAL_NOTIFICATIONS } from '../store/tables/webhooks.js';
import type { NewWebhook } from './webhooks.js';

export function readWebhookRequest(request: WebhookRequest): Omit<NewWebhook, 'consoleUrl'> {
  const { href: url, hostname } = readUrl(request.url.trim());
  const slackSecret = request.slackSigningSecret?.trim();
  const hasButtons = slackSecret !== undefined;
  const { name, group, links = false } = request;
  // Any other webhook may go to a receiver that must never get the content of a file.
  const isForApprovers = group !== undefined || links || hasButtons;
  const {
    format = hostname === 'hooks.slack.com' ? 'slack' : 'json',
    events = isForApprovers ? [...APPROVAL_NOTIFICATIONS] : [...USUAL_NOTIFICATIONS],
    input = isForApprovers,
  } = request;
  const metadata = Object.keys(request.metadata ?? {}).length > 0 ? request.metadata : undefined;
  const unrelated = events.find((type) => !type.startsWith('approval.'));

  const fault = [
    hasButtons &&
      !/^[\x21-\x7e]{16,200}$/.test(slackSecret) &&
      "Slack's signing secret must be 16 to 200 characters of ASCII, with no space. It is on the app's page Basic Information.",
    hasButtons && format !== 'slack' && 'Buttons are for the format `slack`.',
    hasButtons && !input && 'Buttons need `input`: nobody should approve what they cannot see.',
    links &&
      format !== 'json' &&
      'Links are for the format `json`. In a channel, anyone could use the link of another.',
    group !== undefined &&
      unrelated &&
      `A webhook for a group hears only of that group's requests, so it cannot have ${unrelated}.`,
    metadata &&
      events.includes('feedback.sent') &&
      'feedback.sent cannot be narrowed by metadata. Give it a webhook of its own.',
  ].find(Boolean);
  if (fault) throw new InputError(fault);
  return { url, name, format, events, slackSecret, options: { group, metadata, input, links } };
}

function readUrl(text: string): URL {
  if (text.length <= 2000 && /^https?:\/\/[^\s\p{Cc}]+$/iu.test(text) && URL.canParse(text))
    return new URL(text);
  throw new InputError('`url` must be an http(s) URL without spaces, of at most 2,000 characters.');
}
