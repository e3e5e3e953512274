// Markdown as lines for a terminal. Only the parser's tokens are used, and each piece of text is made `visible`.
import MarkdownIt from 'markdown-it';
import { colorDiff, visible, type Colors } from '../terminal/output.js';
import { breakLine, widthOf, withoutTabs, wrapText } from '../terminal/width.js';
import { hang, type Look } from './page.js';

// A link's definition may come long after the link was printed, so definitions are left as text.
const parser = new MarkdownIt({ html: false }).disable('reference');
type Token = ReturnType<typeof parser.parse>[number];
type Paint = (text: string) => string;

interface Node {
  token: Token;
  children: Node[];
}

interface Span {
  text: string;
  paints: Paint[];
}

const NARROWEST_CELL = 10;

export function renderMarkdown(source: string, look: Look): string[] {
  return blocks(treeOf(parser.parse(source, {})), look);
}

/** How much of a text that is still growing is made of blocks that more text cannot change. */
export function settledLength(source: string): number {
  const whole = source.slice(0, source.lastIndexOf('\n') + 1);
  const last = parser.parse(whole, {}).findLast(({ level, map }) => level === 0 && map);
  const lines = whole.split(/(?<=\n|\r(?!\n))/, last?.map?.[0] ?? 0);
  return lines.join('').length;
}

function treeOf(tokens: readonly Token[]): Node[] {
  const open: Node[][] = [[]];
  for (const token of tokens) {
    if (token.nesting === -1) {
      open.pop();
      continue;
    }
    const node = { token, children: treeOf(token.children ?? []) };
    open.at(-1)?.push(node);
    if (token.nesting === 1) open.push(node.children);
  }
  return open[0] ?? [];
}

function blocks(nodes: Node[], look: Look): string[] {
  // The paragraphs of a tight list are hidden ones, and have no empty lines around them.
  const isTight = nodes.some(({ token }) => token.hidden);
  return nodes.flatMap((node, at) => (at === 0 || isTight ? block(node, look) : ['', ...block(node, look)]));
}

function block({ token, children }: Node, look: Look): string[] {
  const { colors, columns } = look;
  switch (token.type) {
    case 'heading_open':
      return flow(spansOf(children, colors, [colors.bold, colors.cyan]), columns);
    case 'blockquote_open':
      return blocks(children, narrower(look, 2)).map((line) => colors.dim('│ ') + line);
    case 'bullet_list_open':
      return children.flatMap((item) => listItem('• ', item, look));
    case 'ordered_list_open':
      return children.flatMap((item, at) =>
        listItem(`${Number(token.attrGet('start') ?? 1) + at}. `, item, look),
      );
    case 'fence':
    case 'code_block':
      return code(token, look);
    case 'table_open':
      return table(
        children.flatMap((part) => part.children),
        look,
      );
    case 'hr':
      return [colors.dim('─'.repeat(Math.min(columns, 20)))];
    default:
      return flow(spansOf(children, colors), columns);
  }
}

function narrower({ columns, colors }: Look, by: number): Look {
  return { columns: columns - by, colors };
}

function listItem(mark: string, { children }: Node, look: Look): string[] {
  const lines = blocks(children, narrower(look, mark.length));
  return hang(mark, ' '.repeat(mark.length), lines.length > 0 ? lines : ['']);
}

/** It has no border, so that it can be copied from the screen. */
function code({ content, info }: Token, { columns, colors }: Look): string[] {
  const paint: Paint = info.trim() === 'diff' ? (line) => colorDiff(line, colors) : colors.yellow;
  return wrapText(visible(content).replace(/\n$/, ''), columns - 2).map((line) => line && `  ${paint(line)}`);
}

function table(rowNodes: Node[], { columns, colors }: Look): string[] {
  const rows = rowNodes.map((row, at) =>
    row.children.map((cell) => spansOf(cell.children, colors, at === 0 ? [colors.bold] : [])),
  );
  const [headings = [], ...body] = rows;
  const natural = headings.map((_, at) =>
    rows.reduce((most, row) => Math.max(most, widthOf(textOf(row[at] ?? []))), 1),
  );
  const widths = shareOut(natural, columns - 2 * (headings.length - 1));
  if (!widths) {
    const labelled = (cell: Span[], at: number): string[] =>
      flow([...(headings[at] ?? []), { text: ': ', paints: [] }, ...cell], columns);
    return body.flatMap((row, at) => [...(at === 0 ? [] : ['']), ...row.flatMap(labelled)]);
  }
  const [head = [], ...rest] = rows.map((row) => {
    const cells = widths.map((width, at) => flow(row[at] ?? [], width, true));
    const height = Math.max(...cells.map(({ length }) => length));
    return Array.from({ length: height }, (_, line) =>
      widths
        .map((width, at) => cells[at]?.[line] ?? ' '.repeat(width))
        .join('  ')
        .trimEnd(),
    );
  });
  return [...head, colors.dim(widths.map((width) => '─'.repeat(width)).join('  ')), ...rest.flat()];
}

/** Narrows the widest columns until all fit. Undefined if they would be too narrow to read. */
function shareOut(natural: number[], room: number): number[] | undefined {
  for (let most = Math.max(room, NARROWEST_CELL); most >= NARROWEST_CELL; most--) {
    const widths = natural.map((width) => Math.min(width, most));
    if (widths.reduce((sum, width) => sum + width, 0) <= room) return widths;
  }
  return undefined;
}

function spansOf(nodes: Node[], colors: Colors, paints: Paint[] = []): Span[] {
  const styles: Record<string, Paint> = { strong: colors.bold, em: colors.italic, s: colors.strikethrough };
  const span = (text: string, ...more: Paint[]): Span => ({
    text: withoutTabs(visible(text)),
    paints: [...paints, ...more],
  });
  return nodes.flatMap(({ token, children }) => {
    const { type, tag, content } = token;
    if (type === 'softbreak' || type === 'hardbreak') return span('\n');
    if (type === 'code_inline')
      return span(colors.isColorSupported ? content : `\`${content}\``, colors.yellow);
    if (token.nesting === 0 && type !== 'inline' && type !== 'image') return span(content);
    const style = styles[tag];
    const inner = spansOf(children, colors, style ? [...paints, style] : paints);
    if (tag === 's' && !colors.isColorSupported) return [span('~~'), ...inner, span('~~')];
    // The address is always written out, so that a link cannot pass for another.
    const address = String(token.attrGet('href') ?? token.attrGet('src') ?? '');
    return address === '' || address === textOf(inner)
      ? inner
      : [...inner, span(` (${address})`, colors.dim)];
  });
}

function textOf(spans: Span[]): string {
  return spans.map(({ text }) => text).join('');
}

/** Breaks the bare text into lines, and then paints each piece, so that no style runs past the end of a line. */
function flow(spans: Span[], columns: number, padded: boolean = false): string[] {
  const lines: Span[][] = [[]];
  for (const { text, paints } of spans) {
    for (const [at, piece] of text.split('\n').entries()) {
      if (at > 0) lines.push([]);
      lines.at(-1)?.push({ text: piece, paints });
    }
  }
  return lines.flatMap((line) => {
    const text = textOf(line);
    return breakLine(text, columns).map(([start, end]) => {
      const padding = padded ? Math.max(0, columns - widthOf(text.slice(start, end))) : 0;
      return paintBetween(line, start, end) + ' '.repeat(padding);
    });
  });
}

function paintBetween(spans: Span[], start: number, end: number): string {
  let painted = '';
  let offset = 0;
  for (const { text, paints } of spans) {
    if (offset >= end) break;
    const piece = text.slice(Math.max(0, start - offset), end - offset);
    if (piece) painted += paints.reduce((inner, paint) => paint(inner), piece);
    offset += text.length;
  }
  return painted;
}
