// Markdown that an agent wrote. The parser's tokens become elements of a fixed list, and all else becomes text nodes:
// no HTML is ever made, and nothing is loaded.
import MarkdownIt from 'markdown-it';
import { h, type ComponentChild, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { OutsideLink } from './outside-link.js';
import { Code, Prose, Text } from './text.js';
import { CONTROLS, HIDDEN } from '../../src/text/hidden-characters.js';
import './markdown.css';

const parser = new MarkdownIt({ html: false });
/** A link's address, a picture's and a definition would be out of sight, so in a plan they stay as they were written. */
const planParser = new MarkdownIt({ html: false }).disable(['link', 'image', 'reference', 'entity']);
type Token = ReturnType<typeof parser.parse>[number];

/** An answer and a plan keep their line breaks. A plan is approved, so nothing in it may be hidden. */
type Purpose = 'document' | 'answer' | 'plan';

const PLAIN_TAGS = new Set('p ul li blockquote strong em s thead tbody tr'.split(' '));
/** The page's own title has the first level. */
const TOP_HEADING = 2;

export function Markdown({ value, as = 'document' }: { value: string; as?: Purpose }): VNode {
  return useMemo(() => {
    const tokens = (as === 'plan' ? planParser : parser).parse(value, {});
    if (as === 'plan' && !showsAll(tokens, value)) return <Prose value={value} />;
    return <div class="markdown">{nodesOf(tokens, as)}</div>;
  }, [value, as]);
}

/** Markdown drops a table's surplus cells, what is nested too deeply, and all that follows the language of a block. */
function showsAll(tokens: readonly Token[], source: string): boolean {
  const letters = (text: string): number => text.match(/\p{L}/gu)?.length ?? 0;
  const shown = tokens.map(({ content, info }) => content + (/^\s*\w{0,12}/.exec(info)?.[0] ?? ''));
  return letters(shown.join('')) === letters(source);
}

function nodesOf(tokens: readonly Token[], as: Purpose): ComponentChild[] {
  const open: { token?: Token; children: ComponentChild[] }[] = [{ children: [] }];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? open.pop() : undefined;
    open.at(-1)?.children.push(closed?.token ? enclose(closed.token, closed.children) : leaf(token, as));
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

function leaf(token: Token, as: Purpose): ComponentChild {
  const { type, content } = token;
  const lenient = as !== 'plan';
  const words = (text: string): ComponentChild =>
    text.search(lenient ? CONTROLS : HIDDEN) < 0 ? text : <Text value={text} lenient={lenient} />;
  if (type === 'inline') return nodesOf(token.children ?? [], as);
  if (type === 'fence' || type === 'code_block')
    return <Code value={content.replace(/\n$/, '')} lenient={lenient} />;
  if (type === 'code_inline') return <code>{words(content)}</code>;
  if (type === 'softbreak') return as === 'document' ? ' ' : <br />;
  if (type === 'hardbreak') return <br />;
  if (type === 'hr') return <hr />;
  // Loading it would tell its server who reads the report, and whatever the agent put in the address.
  if (type === 'image')
    return <span class="muted">[image: {words(content || String(token.attrGet('src')))}]</span>;
  return words(content);
}
