// The agent whose worker is killed: one command, then its last words. It can be started in four ways.
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MockRequest, Reply } from '../../tests/support/mock-model/index.js';
import { until } from '../../tests/support/until.js';
import type { Rig } from '../support/rig.js';
import { awaitAgents, LAST_WORDS, lastWords, MODEL, runSession, slowly } from '../support/three-steps.js';

const COMMAND = 'echo x >> runs; until [ -e over ]; do sleep 0.02; done; echo real output; touch ended';
const DELEGATE = 'Delegate: ';
const SOURCE = `export const meta = { name: 'bench', description: 'One agent' };
return await agent(args);`;
const mode = 'bypassPermissions';

/** Each throws unless the work ends well. */
export const KINDS = {
  turn: ({ client }, cwd, prompt) => runSession(client, { cwd, mode, prompt }),
  'sub-agent': ({ client }, cwd, prompt) => runSession(client, { cwd, mode, prompt: `${DELEGATE}${prompt}` }),
  async item({ client }, repo, prompt) {
    const spec = { name: 'bench', repo, mode, task: { prompt }, model: MODEL, isolation: 'none' } as const;
    await awaitAgents(client, await client.jobs.submit({ spec, items: [{ key: 'only' }] }));
  },
  async script({ client }, cwd, args) {
    const { script } = await client.scripts.submit({ source: SOURCE, args, cwd, mode, model: MODEL });
    const ended = await client.scripts.wait(script);
    if (ended.result !== LAST_WORDS) throw new Error(`The script did not go well: ${JSON.stringify(ended)}`);
  },
} satisfies Record<string, (rig: Rig, folder: string, prompt: string) => Promise<unknown>>;

export type Kind = keyof typeof KINDS;

export interface Moment {
  during: 'request' | 'command';
  afterMs: number;
}

export interface Subject {
  /** Its request or its command has begun. */
  reached: Promise<unknown>;
  letCommandEnd(): void;
  /** Rejects unless its command ran once, and its model saw the output. */
  ended: Promise<{ wentOnAt: number; commandEndedAt?: number }>;
}

interface Heard {
  moment: Moment;
  /** When each first request came. */
  askedAt: number[];
  outputAt?: number;
}

export class Subjects {
  readonly #heard: Heard[] = [];

  /** Any other agent is one of the crowd. */
  readonly script = (request: MockRequest): Reply | Promise<Reply> => {
    const { prompt, step, lastResults, tools } = request;
    const [name, number] = /Subject (\d+)\./.exec(prompt) ?? [];
    const heard = this.#heard[Number(number)];
    if (!heard) return slowly(2000)(request);
    const expected = prompt.includes(DELEGATE) ? LAST_WORDS : 'real output';
    if (step > 0 && !lastResults[0]?.text.includes(expected))
      return { status: 400, message: `Not the real result: ${JSON.stringify(lastResults)}` };
    if (prompt.includes(DELEGATE))
      return step > 0
        ? lastWords(tools)
        : { calls: [{ name: 'Agent', input: { description: 'Work', prompt: name } }] };
    if (step > 0) {
      heard.outputAt ??= Date.now();
      return lastWords(tools);
    }
    if (heard.askedAt.push(Date.now()) === 1 && heard.moment.during === 'request')
      return { text: 'Cut off.', fault: { kind: 'stall' } };
    return { calls: [{ name: 'Bash', input: { command: COMMAND, timeout: 600_000 } }] };
  };

  start(rig: Rig, kind: Kind, moment: Moment): Subject {
    const heard: Heard = { moment, askedAt: [] };
    const folder = rig.service.project({ file: 'text' });
    const path = (name: string): string => join(folder, name);
    const isRequest = moment.during === 'request';
    const ended = KINDS[kind](rig, folder, `Subject ${this.#heard.push(heard) - 1}.`).then(() => {
      const wentOnAt = isRequest ? heard.askedAt[1] : heard.outputAt;
      if (!wentOnAt || !heard.outputAt) throw new Error('The model never saw the output');
      if (readFileSync(path('runs'), 'utf8') !== 'x\n') throw new Error('The command ran more than once');
      return { wentOnAt, commandEndedAt: isRequest ? undefined : statSync(path('ended')).mtimeMs };
    });
    const hasBegun = (): boolean => (isRequest ? heard.askedAt.length > 0 : existsSync(path('runs')));
    return {
      reached: Promise.race([until(hasBegun, { everyMs: 5 }), ended]),
      letCommandEnd: () => writeFileSync(path('over'), ''),
      ended,
    };
  }
}
