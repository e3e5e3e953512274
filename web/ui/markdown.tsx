// Markdown that an agent wrote. The parser's tokens become elements of a fixed list, and all else becomes text nodes:
// no HTML is ever made, and nothing is loaded.
import MarkdownIt from 'markdown-it';
import { h, type ComponentChild, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { OutsideLink } from './outside-link.js';
import { Code, Text } from './text.js';
import { CONTROLS } from '../../src/text/hidden-characters.js';
import './markdown.css';

const parser = new MarkdownIt({ html: false });
type Token = ReturnType<typeof parser.parse>[number];

const PLAIN_TAGS = new Set('p ul li blockquote strong em s thead tbody tr'.split(' '));
/** The page's own title has the first level. */
const TOP_HEADING = 2;

export function Markdown({ value }: { value: string }): VNode {
  const nodes = useMemo(() => nodesOf(parser.parse(value, {})), [value]);
  return <div class="markdown">{nodes}</div>;
}

function nodesOf(tokens: readonly Token[]): ComponentChild[] {
  const open: { token?: Token; children: ComponentChild[] }[] = [{ children: [] }];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? open.pop() : undefined;
    open.at(-1)?.children.push(closed?.token ? enclose(closed.token, closed.children) : leaf(token));
  }
  return open[0]?.children ?? [];
}

function enclose(token: Token, children: ComponentChild[]): ComponentChild {
  const { tag } = token;
  if (token.hidden) return children;
  if (PLAIN_TAGS.has(tag)) return h(tag, null, children);
  if (/^h\d$/.test(tag)) return h(`h${Math.min(6, Number(tag[1]) + TOP_HEADING - 1)}`, null, children);
  if (tag === 'a') return <OutsideLink to={String(token.attrGet('href'))}>{children}</OutsideLink>;
  if (tag === 'ol') return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
  if (tag === 'th' || tag === 'td')
    return h(tag, { 'data-align': /center|right/.exec(String(token.attrGet('style')))?.[0] }, children);
  return tag === 'table' ? <table>{children}</table> : children;
}

function leaf(token: Token): ComponentChild {
  const { type, content } = token;
  if (type === 'inline') return nodesOf(token.children ?? []);
  if (type === 'fence' || type === 'code_block') return <Code value={content.replace(/\n$/, '')} lenient />;
  if (type === 'code_inline') return <code>{words(content)}</code>;
  if (type === 'softbreak') return ' ';
  if (type === 'hardbreak') return <br />;
  if (type === 'hr') return <hr />;
  // Loading it would tell its server who reads the report, and whatever the agent put in the address.
  if (type === 'image')
    return <span class="muted">[image: {words(content || String(token.attrGet('src')))}]</span>;
  return words(content);
}

function words(text: string): ComponentChild {
  return text.search(CONTROLS) < 0 ? text : <Text value={text} lenient />;
}
