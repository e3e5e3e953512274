// The event log, as lines that a person can follow.
import type { HoldfastEvent } from '../../client/index.js';
import { AgentDisplay } from './agents.js';
import { CallDisplay } from './calls.js';
import { describeEvent } from './describe.js';
import { visible } from './output.js';
import type { Screen } from './screen.js';

export interface View {
  /** The session that is shown in full. Events of any other are its sub-agents'. */
  session: string;
  /** Also shows what went as expected: allowed calls, hooks that passed, the start and end of a turn. */
  thorough?: boolean;
}

export class EventPrinter {
  readonly #calls: CallDisplay;
  readonly #agents: AgentDisplay;

  constructor(
    private readonly screen: Screen,
    private readonly view: View,
  ) {
    this.#calls = new CallDisplay(screen);
    this.#agents = new AgentDisplay(screen);
  }

  print(event: HoldfastEvent): void {
    if (event.session !== this.view.session || event.type === 'agent.started')
      return this.#agents.print(event);
    if (event.type === 'text.delta' && event.first) this.screen.endLine();
    if (event.type === 'text.delta') return this.screen.write(visible(event.text));
    if (event.type === 'call.started') return this.#calls.start(event);
    if (event.type === 'call.progress') return this.#calls.progress(event);
    if (event.type === 'call.finished') return this.#calls.finish(event);
    if (event.type === 'call.decided' || event.type === 'approval.opened') this.#calls.remember(event);
    if (event.type === 'turn.finished') this.end();
    this.#remark(event);
  }

  end(): void {
    this.#calls.forgetAll();
    this.#agents.conclude();
    this.screen.endLine();
  }

  #remark(event: HoldfastEvent): void {
    const { screen } = this;
    const remark = describeEvent(event);
    if (!remark || (remark.weight === 'routine' && !this.view.thorough)) return;
    const paint = remark.weight === 'warning' ? screen.colors.yellow : screen.colors.dim;
    for (const line of visible(remark.text).trimEnd().split('\n'))
      screen.line(paint(screen.wrap(line, 2).join('\n  ')));
  }
}
