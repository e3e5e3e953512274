// A call is a heading, its output behind a bar, and a mark. If anything came between, the heading is said again.
import type { HoldfastEvent } from '../../client/index.js';
import { LiveOutput } from './live-output.js';
import { subjectOf } from './describe.js';
import { colorDiff, visible } from './output.js';
import { EXCERPT_CHARS, hunksIn, progressText, readableResult } from './result-text.js';
import type { Screen } from './screen.js';

type Of<Type extends HoldfastEvent['type']> = HoldfastEvent & { type: Type };

interface OpenCall {
  tool: string;
  summary: string;
  started: boolean;
  output: LiveOutput;
}

const RESULT_LINES = 4;
const ERROR_LINES = 12;
const BAR = '  │ ';

export class CallDisplay {
  readonly #open = new Map<string, OpenCall>();

  constructor(private readonly screen: Screen) {}

  /** A call that is refused never starts, so its summary is taken from whichever event has it first. */
  remember(event: { call: string; tool: string; summary?: string }): OpenCall {
    const call: OpenCall = this.#open.get(event.call) ?? {
      tool: visible(event.tool),
      summary: '',
      started: false,
      output: new LiveOutput((lines) => this.#showLive(call, lines)),
    };
    if (event.summary !== undefined) call.summary = visible(subjectOf(event.tool, event.summary));
    this.#open.set(event.call, call);
    return call;
  }

  start(event: Of<'call.started'>): void {
    const isParallel = [...this.#open.values()].some(({ started }) => started);
    const call = this.remember(event);
    call.started = true;
    this.#heading(this.screen.colors.cyan('●'), call, isParallel ? ' (in parallel)' : '');
  }

  progress(event: Of<'call.progress'>): void {
    const { update } = event;
    this.remember(event).output.add(progressText(update));
  }

  finish(event: Of<'call.finished'>): void {
    const { screen } = this;
    const { errorKind } = event;
    const call = this.remember(event);
    this.#open.delete(event.call);
    call.output.flush();
    const mark = errorKind ? screen.colors.red('✗') : screen.colors.green('✓');
    const isUnderHeading = screen.owner === call;
    if (!isUnderHeading) this.#heading(mark, call, errorKind ? ` (${errorKind})` : '');
    for (const line of this.#resultLines(call, event)) screen.line(screen.colors.dim(BAR) + line);
    if (isUnderHeading) screen.line(`${screen.colors.dim('  └')} ${mark}${errorKind ? ` ${errorKind}` : ''}`);
  }

  /** Call ids are scoped to their turn. */
  forgetAll(): void {
    for (const { output } of this.#open.values()) output.flush();
    this.#open.clear();
  }

  #resultLines(call: OpenCall, { excerpt, errorKind }: Of<'call.finished'>): string[] {
    const { screen } = this;
    const unseen = call.output.unseen(excerpt);
    const text = readableResult(unseen);
    if (text === '') return [];
    const isCut = excerpt.length >= EXCERPT_CHARS && excerpt.endsWith(unseen);
    const hunks = errorKind ? undefined : hunksIn(text);
    const isDiff = hunks !== undefined;
    const lines = (hunks ?? text).split('\n');
    const most = isDiff ? Infinity : errorKind ? ERROR_LINES : RESULT_LINES;
    const shown = lines.slice(0, most).flatMap((line) => {
      if (errorKind) return screen.wrap(line, BAR.length);
      const clipped = screen.clip(line, BAR.length);
      return isDiff ? colorDiff(clipped, screen.colors) : screen.colors.dim(clipped);
    });
    return isCut || lines.length > most ? [...shown, screen.colors.dim('…')] : shown;
  }

  #showLive(call: OpenCall, lines: string[]): void {
    const { screen } = this;
    if (screen.owner !== call) this.#heading(screen.colors.dim('↳'), call, '');
    for (const line of lines.flatMap((whole) => screen.wrap(whole, BAR.length)))
      screen.line(screen.colors.dim(BAR + line), call);
  }

  #heading(mark: string, call: OpenCall, remark: string): void {
    const { screen } = this;
    const tool = screen.clip(call.tool, 2);
    const summary = call.summary && ` ${screen.clip(call.summary, tool.length + remark.length + 3)}`;
    screen.line(`${mark} ${screen.colors.bold(tool)}${summary}${remark && screen.colors.dim(remark)}`, call);
  }
}
