// The one model that every contender talks to. The tests' mock will not do: it accepts only what Holdfast sends.
// This one takes as long as the plan says, and is also the judge: it counts the real results that it is shown.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { DIALECTS, type Dialect, type Move, type Request } from './dialects.js';
import { LAST_WORDS, numbered, planIn, type Plan } from './plan.js';

export interface Progress {
  /** The numbers of the calls whose real result the model has seen. */
  real: Set<number>;
  /** The size of the latest request. */
  bytes: number;
}

export interface Model {
  env: Record<string, string>;
  progressOf(plan: Plan): Progress;
  /** How many requests it has not yet answered. */
  open(): number;
  close(): void;
}

/** Connections that wait to be accepted. Past Node's 511, a client would lose a second to TCP's retry. */
const BACKLOG = 4096;

export async function startModel(): Promise<Model> {
  let open = 0;
  const agents = new Map<string, Progress>();
  const progressOf = ({ id }: Plan): Progress =>
    agents.get(id) ?? (agents.set(id, { real: new Set(), bytes: 0 }).get(id) as Progress);

  function nextMove(dialect: Dialect, request: Request, plan: Plan, bytes: number): Move {
    const progress = Object.assign(progressOf(plan), { bytes });
    const last = dialect.results(request).at(-1);
    const done = Number(last?.id.split('_').at(-1) ?? 0);
    const shown = JSON.stringify(last?.content ?? '');
    if (last && shown.includes(numbered(plan.expect, done)) && shown.length >= (plan.leastBytes ?? 0))
      progress.real.add(done);
    if (done >= plan.calls) return { text: LAST_WORDS };
    return { id: `toolu_${plan.id.slice(0, 8)}_${done + 1}`, command: numbered(plan.command, done + 1) };
  }

  async function answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const dialect = DIALECTS[incoming.url?.split('?')[0] ?? ''];
    const body = await text(incoming);
    if (!dialect) return void response.writeHead(404).end();
    const request = JSON.parse(body) as Request;
    const plan = planIn(JSON.stringify(request.messages.find(({ role }) => role === 'user')));
    const move = plan ? nextMove(dialect, request, plan, body.length) : { text: LAST_WORDS };
    open += 1;
    if (plan?.latencyMs) await sleep(plan.latencyMs);
    open -= 1;
    response.setHeader('content-type', request.stream ? 'text/event-stream' : 'application/json');
    response.end(
      request.stream ? dialect.streamed(request, move) : JSON.stringify(dialect.whole(request, move)),
    );
  }

  const server = createServer({ keepAliveTimeout: 3_600_000 }, (incoming, response) => {
    answer(incoming, response).catch((error: unknown) => response.writeHead(400).end(String(error)));
  });
  await once(server.listen(0, '127.0.0.1', BACKLOG), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: 'dummy',
    },
    progressOf,
    open: () => open,
    close: () => server.close().closeAllConnections(),
  };
}
