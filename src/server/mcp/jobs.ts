// Jobs start through the FanOut tool, never the operator's route: it is judged like any call, and its items
// get the caller's rights and no more.
import type { Tool as McpTool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { JobView, ToolView } from '../../client/index.js';
import { ITEM_STATUSES } from '../../contract/jobs.js';
import { InputError } from '../../errors/input-error.js';
import { runTurn } from './calls.js';
import { hints, ownOffer, type Exchange, type Offer, type Scope } from './exchange.js';
import { data, resultOf } from './results.js';
import { isJobSession, newJobSession } from './sessions.js';

const LOOK_EVERY_MS = 2000;

const START = `Starts a durable job that does the same work for each item of a list, and returns its id. Follow it with JobWait.
- Each item is run, checked and merged by itself. The job goes on without this connection.
- Items start from the last commit, so they do not see uncommitted changes, unless isolation is none.
- They have your permissions and no more: whatever you would have to ask about, they ask about.`;

const job = z.string().min(1).describe('The id that JobStart returned.');

export function jobOffers(fanOut: ToolView, scope: Scope): Offer[] {
  return [cancelOffer, itemsOffer, startOffer(fanOut, scope), statusOffer, waitOffer];
}

function startOffer(fanOut: ToolView, { model }: Scope): Offer {
  const schema = fanOut.input_schema as McpTool['inputSchema'];
  const { prompt: _needsModel, ...withoutPrompt } = schema.properties ?? {};
  return {
    definition: {
      name: 'JobStart',
      description: START,
      inputSchema: model ? schema : { ...schema, properties: withoutPrompt },
      annotations: hints(fanOut),
    },
    async call(input, exchange) {
      const { client, scope, pool } = exchange;
      if (input.prompt !== undefined && !model)
        throw new InputError('This server was given no model, so a job cannot have a prompt. Give `run`.');
      const request = {
        ...scope,
        session: newJobSession(scope.session),
        cwd: pool.cwd,
        mode: pool.mode,
        call: { name: fanOut.name, input },
      };
      const turn = await runTurn(request, exchange, ({ type }) => type === 'job.changed');
      const started = (await client.tools.calls({ session: turn.session })).calls[0]?.job;
      return started ? data(await client.jobs.get(started)) : resultOf(turn);
    },
  };
}

const statusOffer = ownOffer({
  name: 'JobStatus',
  description: 'Says where a job stands now: its counts, its branch, and how many items wait for a person.',
  input: z.strictObject({ job }),
  readOnly: true,
  call: async (input, exchange) => data(await requireOwn(input.job, exchange)),
});

const waitOffer = ownOffer({
  name: 'JobWait',
  description:
    'Waits until a job ends or pauses, and says where it stands. To stop waiting does not stop the job.',
  input: z.strictObject({
    job,
    timeout: z.int().positive().optional().describe('The longest wait, in milliseconds. None by default.'),
  }),
  readOnly: true,
  async call({ job: id, timeout = Infinity }, exchange) {
    const until = Date.now() + timeout;
    let view = await requireOwn(id, exchange);
    for (let left = timeout; view.status === 'running' && left > 0; left = until - Date.now()) {
      exchange.progress.set(describe(view));
      view = await exchange.client.jobs.get(id, Math.min(left, LOOK_EVERY_MS), exchange.signal);
    }
    return data(view);
  },
});

const itemsOffer = ownOffer({
  name: 'JobItems',
  description: "Lists a job's items in order, each with its commit or the cause of its failure.",
  input: z.strictObject({
    job,
    status: z.enum(ITEM_STATUSES).optional().describe('Only items in this state.'),
    after: z.int().min(0).default(0).describe('The `next` of the page before.'),
    limit: z.int().min(1).max(200).default(50),
  }),
  readOnly: true,
  async call({ job: id, status, after, limit }, exchange) {
    await requireOwn(id, exchange);
    const rest = await exchange.client.jobs.items(id, { status, after, limit: limit + 1 });
    return data({
      items: rest.slice(0, limit),
      next: rest.length > limit ? rest[limit - 1]?.position : undefined,
    });
  },
});

const cancelOffer = ownOffer({
  name: 'JobCancel',
  description:
    'Stops a job. What has landed on its branch stays. It ends once its running items have stopped.',
  input: z.strictObject({ job }),
  readOnly: false,
  async call({ job: id }, exchange) {
    await requireOwn(id, exchange);
    return data(await exchange.client.jobs.cancel(id));
  },
});

/** A job outlasts connections and their sessions, so its id is enough. The operator's own jobs are out of reach. */
async function requireOwn(id: string, { client }: Exchange): Promise<JobView> {
  const [call] = (await client.tools.calls({ job: id })).calls;
  if (call && isJobSession(call.session)) return client.jobs.get(id);
  throw new InputError(
    `JobStart started no job ${JSON.stringify(id)}. CallResult lists this session's jobs.`,
  );
}

function describe({ job: id, counts, approvals }: JobView): string {
  const cancelled = counts.cancelled > 0 ? ` Cancelled while they ran: ${counts.cancelled}.` : '';
  const figures = `${counts.succeeded} of ${counts.total} items succeeded, ${counts.unchanged} changed nothing, and ${counts.failed} failed.${cancelled}`;
  if (approvals === 0) return figures;
  return `${figures} Waiting for a person, who can run \`holdfast approvals --session ${id}\`.`;
}
