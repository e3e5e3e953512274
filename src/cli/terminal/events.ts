// The event log, as lines that a person can follow.
import type { HoldfastEvent } from '../../client/index.js';
import { colorDiff, colorsFor, indent, visible, type Colors } from './output.js';

const EXCERPT_LINES = 8;

export class EventPrinter {
  readonly #colors: Colors;
  #midLine = false;

  /** `thorough` also shows what went as expected: allowed calls, hooks that passed, the start of a turn. */
  constructor(
    private readonly stream: NodeJS.WriteStream,
    private readonly thorough: boolean,
  ) {
    this.#colors = colorsFor(stream);
  }

  print(event: HoldfastEvent): void {
    if (event.type === 'text.delta') {
      this.stream.write(visible(event.text));
      this.#midLine = !event.text.endsWith('\n');
      return;
    }
    const line = describeEvent(event, this.#colors, this.thorough);
    if (line === undefined) return;
    this.endLine();
    this.stream.write(`${line}\n`);
  }

  endLine(): void {
    if (this.#midLine) this.stream.write('\n');
    this.#midLine = false;
  }
}

function describeEvent(event: HoldfastEvent, colors: Colors, thorough: boolean): string | undefined {
  const aside = (text: string, shown: boolean = true): string | undefined =>
    shown ? colors.dim(visible(text)) : undefined;
  switch (event.type) {
    case 'turn.started':
      return aside(
        `${event.at} turn ${event.turn} started${event.prompt ? `: ${event.prompt}` : ''}`,
        thorough,
      );
    case 'turn.finished':
      return aside(
        `${event.at} turn ${event.turn} ${event.status} ${event.error ?? event.stopped ?? ''}`.trim(),
        thorough,
      );
    case 'text.discarded':
      return aside(`(discarded: ${event.reason})`);
    case 'call.decided':
      return aside(`${event.behavior} ${event.tool} ${event.summary}: ${event.reason}`, thorough);
    case 'call.started':
      return `${colors.cyan('●')} ${colors.bold(visible(event.tool))} ${visible(event.summary)}`;
    case 'call.progress': {
      const { text } = (event.update ?? {}) as { text?: unknown };
      return aside(indent(typeof text === 'string' ? text : JSON.stringify(event.update), '  │ '));
    }
    case 'call.finished':
      return describeResult(event, colors);
    case 'approval.opened':
      return aside(`approval ${event.approval} wanted for ${event.tool} ${event.summary}`, thorough);
    case 'approval.settled':
      return aside(
        `approval ${event.approval} ${event.status} by ${event.by}${event.reason ? `: ${event.reason}` : ''}`,
      );
    case 'grant.added':
    case 'grant.revoked':
      return aside(`${event.by} ${event.type === 'grant.added' ? 'granted' : 'revoked'} ${event.rule}`);
    case 'hook.ran':
      return aside(
        `${event.hook.event} hook ${event.hook.name}: ${event.hook.status} ${event.hook.message ?? ''}`.trim(),
        thorough,
      );
    case 'notice':
      return colors.yellow(visible(event.text));
    default:
      return undefined;
  }
}

function describeResult(event: HoldfastEvent & { type: 'call.finished' }, colors: Colors): string {
  const lines = visible(event.excerpt).trimEnd().split('\n');
  const isDiff = /^@@ /m.test(event.excerpt);
  const shown = isDiff || lines.length <= EXCERPT_LINES ? lines : [...lines.slice(0, EXCERPT_LINES), '…'];
  const mark = event.errorKind
    ? colors.red(`✗ ${visible(event.tool)} ${event.errorKind}`)
    : colors.green(`✓ ${visible(event.tool)}`);
  return `${mark}\n${indent(isDiff ? colorDiff(shown.join('\n'), colors) : shown.join('\n'))}`;
}
