import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ResultView, TurnRequest, TurnView } from '../../../src/client/index.js';
import { until } from '../../../tests/support/until.js';
import {
  asRequested,
  command,
  edit,
  mixed,
  recordResult,
  write,
  type Planned,
  type Setting,
} from './calls.js';
import type { Conversation, Step } from './model.js';
import { foregroundTimeOf, insist, type Scenario, type World } from './world.js';

/** Returns the turn's id. Now and then it submits again after an answer too, as a nervous caller would. */
async function submit(world: World, { random, isHooked }: Setting, request: TurnRequest): Promise<string> {
  const { run, client, project, settingsFiles } = world;
  const settingsFile = isHooked ? settingsFiles.hooked : settingsFiles.plain;
  const whole = {
    ...request,
    key: run.newId('key'),
    cwd: project,
    mode: 'acceptEdits' as const,
    settingsFile,
  };
  const send = async (): Promise<string> => (await insist(run, () => client.turns.submit(whole))).turn;
  const turn = await send();
  if (random.chance(0.2) && (await send()) !== turn)
    run.report('repeated effect', `${whole.key} made a second turn beside ${turn}`);
  return turn;
}

async function awaitEnd({ run, elsewhere }: World, id: string, status = 'completed'): Promise<TurnView> {
  const turn = await elsewhere.turns.wait(id, run.signal);
  if (turn.status !== status || turn.stopped)
    run.report('unexpected answer', `${id} ended as ${turn.status}: ${turn.error ?? turn.stopped}`);
  return turn;
}

function textOf(result: ResultView | undefined): string {
  return typeof result?.content === 'string' ? result.content : JSON.stringify(result?.content ?? '');
}

function takeResults({ run }: World, calls: Planned[], { turn, results }: TurnView): void {
  const [asked, got] = [calls, results].map((list) => list.map(({ id }) => id).join());
  if (asked !== got) run.report('lost result', `${turn} was asked for ${asked} and answered ${got}`);
  for (const result of results) recordResult(run, result.id, textOf(result), result.isError);
}

async function exec(world: World, setting: Setting, session: string, calls: Planned[]): Promise<TurnView> {
  const turn = await awaitEnd(
    world,
    await submit(world, setting, { session, calls: calls.map(asRequested) }),
  );
  takeResults(world, calls, turn);
  return turn;
}

function prompt(world: World, { id, setting }: Conversation, session: string): Promise<string> {
  return submit(world, setting, { session, prompt: id, model: anyModel(setting) });
}

export function anyModel({ random }: Setting): string {
  return random.pick(['anthropic/mock', 'openai/mock']);
}

async function converse(world: World, setting: Setting, session: string, steps: Step[]): Promise<void> {
  const conversation = world.model.open(setting, steps);
  const { turn, text = '' } = await awaitEnd(world, await prompt(world, conversation, session));
  if (!conversation.farewells.includes(text))
    world.run.report('lost result', `${turn} ended with ${JSON.stringify(text)}, not the model's last words`);
}

export const TURNS = {
  async calls(world, setting, id) {
    await exec(world, setting, id, [...mixed(setting), ...mixed(setting)]);
  },

  async files(world, setting, id) {
    const file = join(world.project, `${id}.txt`);
    await exec(world, setting, id, [write(setting, file), ...[1, 2, 3, 4].map(() => edit(setting, file))]);
  },

  /** Turns of one session that queue. */
  async queue(world, setting, id) {
    await Promise.all([1, 2, 3].map(() => exec(world, setting, id, mixed(setting))));
  },

  async grant(world, setting, id) {
    await exec(world, setting, id, [command(setting, 'granting'), command(setting, 'granted')]);
    await exec(world, setting, id, [command(setting, 'granted')]);
  },

  async cancel(world, setting, session) {
    const { run, random } = setting;
    const first = command(setting, random.pick(['cancelled', 'cancelled', 'unanswered']));
    const calls = [first, command(setting, 'unreached')];
    const turn = await submit(world, setting, { session, calls: calls.map(asRequested) });
    if (random.chance(0.5) && first.fate === 'cancelled')
      await until(() => run.ledger.hasBegun(first.id), foregroundTimeOf(run));
    await sleep(random.between(0, 1000));
    await insist(run, () => world.elsewhere.turns.cancel(turn));
    takeResults(world, calls, await awaitEnd(world, turn, 'cancelled'));
  },

  async task(world, setting, id) {
    const { run, client } = world;
    const call = command(setting, 'free', { run_in_background: true });
    const first = await awaitEnd(
      world,
      await submit(world, setting, { session: id, calls: [asRequested(call)] }),
    );
    const task = /task_[0-9a-f]{16}/.exec(textOf(first.results[0]))?.[0];
    if (!task) return takeResults(world, [call], first);
    const { status, output } = await client.tasks.wait(task, run.signal);
    recordResult(run, call.id, `${status}: ${output}`, status !== 'completed');
    const second = await exec(world, setting, id, [command(setting, 'free')]);
    const notices = [...first.messages, ...second.messages].filter((text) => text.includes(task)).length;
    if (notices !== 1) run.report('lost message', `the end of ${task} was told ${notices} times`);
  },

  model(world, setting, id) {
    const file = join(world.project, `${id}.txt`);
    const steps: Step[] = [(it) => [write(it, file), ...mixed(it)], mixed, (it) => [edit(it, file)]];
    return converse(world, setting, id, steps);
  },

  agents(world, setting, id) {
    const inner: Step[] = setting.random.chance(0.3) ? [{ agent: [mixed] }] : [];
    return converse(world, setting, id, [{ agent: [mixed, ...inner] }, mixed]);
  },

  async messages(world, setting, session) {
    const { run, client, model } = world;
    const conversation = model.open(setting, [mixed, mixed]);
    const turns = [await prompt(world, conversation, session)];
    const messages = [run.newId('message'), run.newId('message')];
    for (const text of messages) {
      await sleep(setting.random.between(0, 3000));
      const { turn } = await insist(run, () => client.sessions.send(session, text, { key: text }));
      if (turn) turns.push(turn);
    }
    for (const turn of turns) await awaitEnd(world, turn);
    const timesRead = (text: string): number => conversation.transcript.text.split(text).length - 1;
    await until(() => messages.every(timesRead), foregroundTimeOf(run));
    for (const text of messages)
      if (timesRead(text) > 1)
        run.report('repeated effect', `${session} read ${text} ${timesRead(text)} times`);
  },
} satisfies Record<string, Scenario>;
