// The mock's script. Every response has new ids, so a call from one that was discarded is known if it ever runs.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer, MockCall, MockRequest, Reply } from '../../../tests/support/mock-model/index.js';
import type { Run } from '../run.js';
import { asRequested, recordResult, type Batch, type Setting } from './calls.js';

const FAULT_RATE = 0.15;
const SLOW_RATE = 0.4;
const SLOW_MS = [300, 3000] as const;
const STATUSES = { '429': 429, '500': 500, '529': 529 };
const FAULTS = { '429': 3, '500': 1, '529': 1, cut: 2, end: 1, error: 1, stall: 2 };

/** A response's calls, or the steps of the sub-agent that it starts. */
export type Step = Batch | { agent: Step[] };

export interface Conversation {
  /** Also its prompt. */
  id: string;
  setting: Setting;
  steps: Step[];
  /** The calls that the model has asked for. */
  calls: string[];
  /** The last words of each whole response that ended a turn. */
  farewells: string[];
  /** The longest that the model was sent. */
  transcript: { step: number; text: string };
}

export class Model {
  readonly conversations = new Map<string, Conversation>();

  constructor(private readonly run: Run) {}

  open(setting: Setting, steps: Step[]): Conversation {
    const id = this.run.newId('talk');
    const conversation = { id, setting, steps, calls: [], farewells: [], transcript: { step: 0, text: '' } };
    this.conversations.set(id, conversation);
    return conversation;
  }

  readonly script = async (request: MockRequest): Promise<Reply> => {
    const conversation = this.conversations.get(/talk_\d+_/.exec(request.prompt)?.[0] ?? '');
    if (!conversation) throw new Error(`Nobody sent the prompt ${request.prompt}`);
    this.run.count('Model requests', request.provider);
    this.#hear(conversation, request);
    const { random } = conversation.setting;
    const fault = this.run.isStormy && random.chance(FAULT_RATE) ? random.weighted(FAULTS) : undefined;
    if (fault) this.run.count('Model faults', fault);
    if (fault === '429' || fault === '500' || fault === '529')
      return { status: STATUSES[fault], retryAfter: random.pick([undefined, 1]) };
    const answer = this.#answer(conversation, request.step, fault ? 'cut' : 'whole');
    const reply = { ...answer, pause: random.pick([0, 0, 20, 200]), fault: fault && { kind: fault } };
    if (!this.run.isStormy || !random.chance(SLOW_RATE)) return reply;
    const slowMs = random.between(...SLOW_MS);
    const when = random.pick(['before it began', 'in its stream']);
    this.run.count('Slow responses', when);
    if (when === 'before it began') return sleep(slowMs, reply);
    return { ...reply, pause: (block) => (block === 0 ? slowMs : 0) };
  };

  #hear(conversation: Conversation, { step, lastResults, body }: MockRequest): void {
    if (step >= conversation.transcript.step)
      conversation.transcript = { step, text: JSON.stringify(body.messages) };
    for (const { id, text, isError } of lastResults) {
      recordResult(this.run, id, text, isError);
      const agent = this.conversations.get(id);
      if (agent && !agent.farewells.some((words) => text.includes(words)))
        this.run.report('lost result', `the sub-agent ${id} was reported as ${JSON.stringify(text)}`);
    }
  }

  #answer(conversation: Conversation, position: number, response: 'whole' | 'cut'): Answer {
    const step = conversation.steps[position];
    if (!step) {
      const text = this.run.newId('farewell');
      if (response === 'whole') conversation.farewells.push(text);
      return { text };
    }
    if ('agent' in step) return { calls: [this.#delegate(conversation, step.agent)] };
    const calls = step(conversation.setting);
    for (const call of calls) call.response = response;
    conversation.calls.push(...calls.map(({ id }) => id));
    return { text: 'Working on it.', calls: calls.map(asRequested) };
  }

  #delegate(parent: Conversation, steps: Step[]): MockCall {
    const { id } = this.open({ ...parent.setting, random: parent.setting.random.fork('agent') }, steps);
    parent.calls.push(id);
    return { id, name: 'Agent', input: { description: 'Part of the work', prompt: id } };
  }
}
