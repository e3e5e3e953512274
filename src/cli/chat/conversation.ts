// Turns a session's past and its events into what the chat shows.
import type { HoldfastEvent, TranscriptCall, TranscriptEntry, TranscriptPage } from '../../client/index.js';
import { endOf } from '../../text/clip.js';
import { AgentDisplay } from '../terminal/agents.js';
import { describeEvent } from '../terminal/describe.js';
import { visible } from '../terminal/output.js';
import { EXCERPT_CHARS, hunksIn, progressText } from '../terminal/result-text.js';
import { Screen } from '../terminal/screen.js';
import { clipLine, wrapText } from '../terminal/width.js';
import { Answer } from './answer.js';
import { endedCallLines, runningCallLines, tellsOfNewFile, type ShownCall } from './call-lines.js';
import { renderMarkdown } from './markdown.js';
import { abridge, hang, type Page } from './page.js';

type Of<Type extends HoldfastEvent['type']> = HoldfastEvent & { type: Type };
type Ending = Pick<TranscriptPage['turns'][number], 'status' | 'reason'>;

/** What the event log does not say. */
export interface Lookups {
  wholeCall(turn: string | undefined, call: string): Promise<{ input: unknown; output: string } | undefined>;
  unreadCount(): Promise<number>;
}

const KEPT_OUTPUT = 4000;
const MOST_CALLS_SHOWN = 4;
/** The transcript cuts a result here. */
const TRANSCRIPT_CHARS = 4000;

export class Conversation {
  /** When the turn that is running began. */
  workingSince: number | undefined;
  readonly #answer: Answer;
  readonly #agents: AgentDisplay;
  readonly #calls = new Map<string, ShownCall & { started: boolean }>();
  /** The transcript is read a moment after its last event is noted, so these may yet come as events. */
  readonly #endedInPast = new Set<string>();
  /** Messages that the model has yet to read. They are printed where it reads them. */
  #unread: string[] = [];

  constructor(
    private readonly page: Page,
    private readonly session: string,
    private readonly lookups: Lookups,
    /** Notices about the settings, which were said at the start and come again with each turn. */
    private readonly known: ReadonlySet<string>,
  ) {
    this.#answer = new Answer(page);
    const write = (text: string): void => page.print([text.trimEnd()]);
    this.#agents = new AgentDisplay(
      new Screen(
        {
          write,
          isTTY: true,
          get columns() {
            return page.columns;
          },
        },
        page.colors,
      ),
    );
  }

  showPast({ entries, turns, start, draft, unread }: TranscriptPage): void {
    if (start > 0)
      this.page.say(`Only the latest part is shown. For all of it: holdfast logs ${this.session}`);
    for (const [at, entry] of entries.entries()) {
      this.#showEntry(entry);
      if (entries[at + 1]?.turn !== entry.turn) this.#showEnding(turns.find(({ id }) => id === entry.turn));
    }
    for (const turn of turns) if (!entries.some((entry) => entry.turn === turn.id)) this.#showEnding(turn);
    if (turns.some(({ status }) => status === 'running')) this.workingSince = Date.now();
    this.#unread = unread;
    this.#answer.add(draft);
  }

  async see(event: HoldfastEvent): Promise<void> {
    if (event.type === 'agent.started') this.#answer.finish();
    if (event.session === this.session && event.type !== 'agent.started') await this.#seeOwn(event);
    else if (!event.type.startsWith('approval.')) this.#agents.print(event);
    this.page.changed();
  }

  /** Prints what there is of the response, before something that must come after it. */
  finishAnswer(): void {
    this.#answer.finish();
  }

  liveLines(): string[] {
    const { page } = this;
    const running = [...this.#calls.values()].filter(({ started }) => started);
    const more = running.length - MOST_CALLS_SHOWN;
    const unread = this.workingSince === undefined ? 'Goes with your next message' : 'Not read yet';
    const parts = [
      this.#answer.liveLines(),
      running.slice(0, MOST_CALLS_SHOWN).flatMap((call) => runningCallLines(call, page)),
      more > 0 ? [page.colors.dim(`and ${more} more calls`)] : [],
      this.#unread.map((text) => page.colors.dim(clipLine(`${unread}: ${visible(text)}`, page.columns))),
    ];
    return parts.flatMap((lines) => (lines.length > 0 ? ['', ...lines] : []));
  }

  async #seeOwn(event: HoldfastEvent): Promise<void> {
    switch (event.type) {
      case 'turn.started':
        return this.#startTurn(event);
      case 'turn.finished':
        return this.#endTurn(event);
      case 'text.delta':
        if (event.first) await this.#beginStep();
        return this.#answer.add(event.text);
      case 'call.decided':
      case 'call.started':
      case 'call.progress':
      case 'approval.opened':
        return this.#updateCall(event);
      case 'call.finished':
        return this.#endCall(event);
      case 'text.discarded':
        this.#answer.finish();
        return this.#remark(event);
      case 'note.sent':
        if (event.sender !== 'person') return this.#remark(event);
        return void this.#unread.push(marked(event.excerpt));
      default:
        // Requests have a display of their own.
        if (!event.type.startsWith('approval.')) this.#remark(event);
    }
  }

  #startTurn({ prompt, at }: Of<'turn.started'>): void {
    this.workingSince = Math.min(Date.now(), Date.parse(at));
    if (prompt !== undefined) for (const text of this.#unread.splice(0)) this.#showMessage(text);
    if (prompt) this.#showMessage(marked(prompt));
  }

  async #endTurn({ status, error, stopped }: Of<'turn.finished'>): Promise<void> {
    await this.#beginStep();
    this.#agents.conclude();
    this.#calls.clear();
    this.workingSince = undefined;
    this.#showEnding({ status, reason: error ?? stopped });
  }

  async #beginStep(): Promise<void> {
    this.#answer.finish();
    if (this.#unread.length === 0) return;
    const read = this.#unread.length - (await this.lookups.unreadCount());
    for (const text of this.#unread.splice(0, read)) this.#showMessage(text);
  }

  async #updateCall(
    event: Of<'call.decided' | 'call.started' | 'call.progress' | 'approval.opened'>,
  ): Promise<void> {
    if (this.#calls.size === 0) await this.#beginStep();
    const call = this.#calls.get(event.call) ?? { tool: event.tool, summary: '', output: '', started: false };
    this.#calls.set(event.call, call);
    call.started = event.type === 'call.started' || event.type === 'call.progress';
    if (event.type === 'call.progress')
      call.output = endOf(call.output + progressText(event.update), KEPT_OUTPUT);
    else call.summary = event.summary;
  }

  async #endCall({ turn, call: id, tool, excerpt, errorKind }: Of<'call.finished'>): Promise<void> {
    const call = this.#calls.get(id);
    const isCut = excerpt.length >= EXCERPT_CHARS;
    // A diff is wanted whole, and of a command's output or an error the end says most.
    const wantsRest = isCut ? call?.output || errorKind || hunksIn(excerpt) : tellsOfNewFile(excerpt);
    const whole = wantsRest ? await this.lookups.wholeCall(turn, id) : undefined;
    this.#calls.delete(id);
    if (this.#endedInPast.delete(`${turn} ${id}`)) return;
    this.#answer.finish();
    const ended = { tool, summary: call?.summary ?? '', output: excerpt, errorKind, ...whole };
    this.page.printApart(endedCallLines({ ...ended, isCut: isCut && whole === undefined }, this.page));
  }

  #remark(event: HoldfastEvent): void {
    const remark = describeEvent(event);
    if (!remark || remark.weight === 'routine' || this.known.has(remark.text)) return;
    this.page.say(remark.text, remark.weight === 'warning' ? 'yellow' : 'dim');
  }

  #showEntry({ author, text, attachments = [], calls }: TranscriptEntry): void {
    const { page } = this;
    if (author === 'person') this.#showMessage(text);
    if (author === 'assistant') page.printApart(renderMarkdown(text, page));
    if (attachments.length > 0) page.say(`Attached: ${attachments.map(({ name }) => name).join(', ')}`);
    for (const call of calls) this.#showCall(call);
  }

  #showCall({ id, turn, tool, summary = '', status, input, output, errorKind }: TranscriptCall): void {
    const call = { tool, summary, output };
    if (status !== 'finished') return void this.#calls.set(id, { ...call, started: status === 'running' });
    this.#endedInPast.add(`${turn} ${id}`);
    const isCut = output.length >= TRANSCRIPT_CHARS;
    this.page.printApart(endedCallLines({ ...call, input, errorKind, isCut }, this.page));
  }

  #showMessage(text: string): void {
    const { colors, columns } = this.page;
    const lines = abridge(wrapText(visible(text).trimEnd(), columns - 2), 15, 5);
    this.page.printApart(
      hang(
        colors.cyan('> '),
        '  ',
        lines.map((line) => line && colors.bold(line)),
      ),
    );
  }

  #showEnding(ending: Ending | undefined): void {
    const { status, reason } = ending ?? {};
    if (status === 'failed') this.page.say(`The turn failed: ${reason}`, 'red');
    else if (status === 'cancelled')
      this.page.say(`The turn was cancelled${reason ? `: ${reason}` : '.'}`, 'yellow');
    else if (reason) this.page.say(reason, 'yellow');
  }
}

/** An event has only the start of a long message. */
function marked(excerpt: string): string {
  return excerpt.length >= EXCERPT_CHARS ? `${excerpt}… (the model gets all of it)` : excerpt;
}
