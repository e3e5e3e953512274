// The pages behind a link. They have no script and load nothing, and `html` escapes whatever is put into them.
import { createHash } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { html, raw } from 'hono/html';
import type { ApprovalView } from '../../contract/approvals.js';
import { describePolicy, describeTime, DESTRUCTIVE } from '../../notifications/wording.js';
import type { Mask } from '../../processes/mask.js';
import { HIDDEN, nameCharacters } from '../../text/hidden-characters.js';

export const MOST_REASON_CHARACTERS = 10_000;

type Markup = ReturnType<typeof html>;

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
main { max-width: 44rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem }
h2, dt, label { margin: 1rem 0 0.25rem; font-size: 0.875rem; font-weight: 600 }
dd { margin: 0 }
pre { margin: 0; padding: 0.75rem; border-radius: 6px; background: #8882; white-space: pre-wrap }
mark { padding: 0 0.2em; font-size: 0.75em }
label, textarea { display: block; box-sizing: border-box; width: 100%; font-family: inherit }
textarea { font-size: 1rem }
button { margin: 1rem 0.75rem 0 0; padding: 0.6rem 1.5rem; border: 0; border-radius: 6px; font: inherit; color: #fff; cursor: pointer }
button[value=allow] { background: #2d4ec6 }
button[value=deny] { background: #b3232d }
`;

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    `style-src 'sha256-${createHash('sha256').update(STYLE).digest('base64')}'`,
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join('; '),
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'x-robots-tag': 'noindex',
};

export const guardPage: MiddlewareHandler = (http, next) => {
  for (const [name, value] of Object.entries(HEADERS)) http.header(name, value);
  return next();
};

/** All of the request, however long, since this is what its reader approves. */
export function requestPage(
  request: ApprovalView,
  { key, approver, mask }: { key: string; approver: string; mask: Mask },
): Markup {
  const { kind, tool, input, text, diff, policies = [], expiresAt } = request;
  const show = (value: string): Markup => visible(mask.text(value));
  // A browser drops a line break at the very start of a `pre`, which the `code` prevents.
  const block = (name: string, value: unknown): Markup =>
    html`<h2>${show(name)}</h2>
      <pre><code>${show(typeof value === 'string' ? value : JSON.stringify(value ?? null, null, 2))}</code></pre>`;
  const fields =
    typeof input === 'object' && input !== null ? Object.entries(input) : [['input', input] as const];
  const facts = Object.entries({
    Why: request.reason,
    'Asked by': request.lineage.join(' › '),
    Directory: request.cwd,
    'Edited by': request.editedBy,
    Approvals: policies.map(describePolicy).join('; '),
    Expires: expiresAt && `${describeTime(expiresAt)}, and is then denied`,
  }).flatMap(([name, value]) =>
    value
      ? html`<dt>${name}</dt>
          <dd>${show(value)}</dd>`
      : [],
  );
  return page(
    { permission: `Approve this call of ${tool}?`, plan: 'Approve this plan?', question: 'A question waits' }[
      kind
    ],
    html`${request.destructive && html`<p><strong>${DESTRUCTIVE}</strong></p>`}
      ${text !== undefined && block('What it says', text)}
      ${kind === 'permission' && fields.map(([name, value]) => block(name, value))}
      ${diff !== undefined && block('The change', diff)}
      <dl>${facts}</dl>
      <form method="post" action="decide">
        <input type="hidden" name="key" value="${key}" />
        <label for="reason">Reason (optional; the agent reads that of a denial)</label>
        <textarea id="reason" name="reason" rows="2" maxlength="${MOST_REASON_CHARACTERS}"></textarea>
        ${kind === 'question' ? html`<p>It can be answered only in the inbox.</p>` : html`<button name="behavior" value="allow">Approve</button>`}
        <button name="behavior" value="deny">Deny</button>
      </form>
      <p>You decide as <strong>${approver}</strong>. This link works once.</p>`,
  );
}

export function noticePage(title: string, lines: string[]): Markup {
  return page(title, html`${lines.map((line) => html`<p>${visible(line)}</p>`)}`);
}

function page(title: string, content: Markup): Markup {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>Holdfast</title>
        ${raw(`<style>${STYLE}</style>`)}
      </head>
      <body>
        <main>
          <h1>${visible(title)}</h1>
          ${content}
        </main>
      </body>
    </html>`;
}

/** Hidden characters are shown by their code points, so that no command can read as another. */
function visible(text: string): Markup {
  const parts = text
    .split(HIDDEN)
    .map((part, at) => (at % 2 === 0 ? part : html`<mark>${nameCharacters(part)}</mark>`));
  return html`<bdi dir="ltr">${parts}</bdi>`;
}
