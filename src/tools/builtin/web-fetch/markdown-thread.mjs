// Runs as a thread of its own, so it is plain JavaScript. It turns `workerData.html` into Markdown.
import { parentPort, workerData } from 'node:worker_threads';
import Turndown from 'turndown';

const UNSEEN = new Set('script style noscript template svg canvas iframe object embed select'.split(' '));

const turndown = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' });
// The reader is a model, which would copy the backslashes in snake\_case.
turndown.escape = (text) => text;

/** Of two rules that fit an element, the later wins. */
const RULES = {
  title: { filter: 'title', replacement: (text) => `\n\nTitle: ${text.trim()}\n\n` },
  link: { filter: 'a', replacement: (text, node) => link(text.trim(), resolve(node, 'href')) },
  image: { filter: 'img', replacement: (_text, node) => image(node) },
  code: { filter: 'pre', replacement: (_text, node) => fence(node) },
  table: { filter: 'table', replacement: (text) => `\n\n${text.trim()}\n\n` },
  section: { filter: ['thead', 'tbody', 'tfoot'], replacement: (text) => text },
  row: { filter: 'tr', replacement: (text, node) => row(text, node) },
  cell: { filter: ['th', 'td'], replacement: (text) => cell(text) },
  unseen: { filter: (node) => UNSEEN.has(node.nodeName.toLowerCase()), replacement: () => '' },
};
for (const [name, rule] of Object.entries(RULES)) turndown.addRule(name, rule);

// An empty cell still takes a column.
const blank = turndown.rules.blankRule.replacement;
turndown.rules.blankRule.replacement = (text, node) =>
  /^T[DH]$/.test(node.nodeName) ? cell('') : blank(text, node);

let base;

/** @type {(node: Element, attribute: string) => string | undefined} */
function resolve(node, attribute) {
  base ??=
    absolute(node.ownerDocument.querySelector('base')?.getAttribute('href'), workerData.url) ??
    workerData.url;
  const target = node.getAttribute(attribute);
  return target?.startsWith('#') ? undefined : absolute(target, base);
}

/** @type {(target: string | null | undefined, from: string) => string | undefined} */
function absolute(target, from) {
  const url = target && URL.canParse(target, from) ? new URL(target, from) : undefined;
  return url && /^(https?|mailto):$/.test(url.protocol) ? url.href : undefined;
}

/** @type {(text: string, url: string | undefined) => string} */
function link(text, url) {
  return text && url ? `[${text.replace(/\s+/g, ' ')}](${url})` : text;
}

/** @type {(node: Element) => string} */
function image(node) {
  const [text, url] = [node.getAttribute('alt')?.trim() ?? '', resolve(node, 'src')];
  return text && url ? `!${link(text, url)}` : text;
}

/** @type {(node: Element) => string} */
function fence(node) {
  for (const hidden of Array.from(node.querySelectorAll('script, style'))) hidden.textContent = '';
  for (const lineBreak of Array.from(node.querySelectorAll('br'))) lineBreak.replaceWith('\n');
  const code = node.textContent.trimEnd();
  const classes = `${node.className} ${node.firstElementChild?.className}`;
  const language = /\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? '';
  let marks = '```';
  while (code.includes(marks)) marks += marks;
  return `\n\n${marks}${language}\n${code}\n${marks}\n\n`;
}

/** @type {(text: string, node: Element) => string} */
function row(text, node) {
  const isFirst = !node.previousElementSibling && node.closest('table')?.querySelector('tr') === node;
  return `\n|${text}${isFirst ? `\n|${' --- |'.repeat(node.children.length)}` : ''}\n`;
}

/** @type {(text: string) => string} */
function cell(text) {
  return ` ${text.trim().replace(/\s+/g, ' ').replaceAll('|', '\\|')} |`;
}

parentPort.postMessage(turndown.turndown(workerData.html));
