// One tool call on one connection, with its rounds of questions.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  isInputRequiredResult,
  type CallToolRequest,
  type CallToolResult,
  type ElicitRequestParams,
  type ElicitResult,
  type InputRequiredResult,
  type Tool as ListedTool,
} from '@modelcontextprotocol/client';
import { LONGEST_TIMER_MS } from '../../config/longest-timer.js';
import { ToolError } from '../../errors/tool-error.js';
import type { McpAccess } from '../access.js';
import { Deadline } from '../deadline.js';
import { KEY_META } from '../key-meta.js';
import { explain } from '../unavailable.js';
import { fateOf, toUnavailable } from './failures.js';
import type { Link } from './link.js';
import type { OpenCall } from './elicitation-router.js';

const MOST_ROUNDS = 20;
const MISSED =
  'The server asked for input while other calls were open. Its protocol does not say for which, so nobody was asked. If this call needed input, make it again on its own.';

export type Outcome =
  { kind: 'result'; result: CallToolResult } | { kind: 'refused' | 'lost'; reason: string };

export class Exchange implements OpenCall {
  missedRequest = false;
  private readonly over = new AbortController();

  constructor(
    private readonly link: Link,
    private readonly call: McpCall,
    private readonly deadline: Deadline,
    private readonly elicit: McpAccess['elicit'],
  ) {}

  async run(tool: ListedTool): Promise<Outcome> {
    const { link, deadline } = this;
    try {
      const result = await link.router.during(this, () => this.converse(tool));
      if (this.missedRequest) result.content.push({ type: 'text', text: MISSED });
      return { kind: 'result', result };
    } catch (error) {
      if (deadline.signal.aborted) link.router.noteAbandoned();
      deadline.signal.throwIfAborted();
      if (error instanceof ToolError) throw error;
      const kind = fateOf(error);
      if (kind === 'answered')
        throw new ToolError(
          `The MCP server ${this.call.server} answered with an error: ${explain(error)}${this.missedRequest ? `\n${MISSED}` : ''}`,
        );
      link.retire();
      return { kind, reason: toUnavailable(error, link.target, link.diagnosis()).message };
    } finally {
      this.over.abort();
    }
  }

  async ask(params: ElicitRequestParams, withdrawn?: AbortSignal): Promise<ElicitResult> {
    const { elicit, deadline, call } = this;
    if (!elicit) return { action: 'decline' };
    const signal = AbortSignal.any([deadline.signal, this.over.signal, ...(withdrawn ? [withdrawn] : [])]);
    const request = { server: call.server, tool: call.tool, message: params.message, signal };
    try {
      if (params.mode === 'url')
        return await deadline.pausing(() => elicit({ ...request, mode: 'url', url: params.url }));
      const schema = params.requestedSchema;
      const answer = await deadline.pausing(() => elicit({ ...request, mode: 'form', schema }));
      if (answer.action !== 'accept') return answer;
      const defaults = Object.entries(schema.properties).flatMap(([name, field]) =>
        field.default === undefined ? [] : [[name, field.default] as const],
      );
      return { action: 'accept', content: { ...Object.fromEntries(defaults), ...answer.content } };
    } catch (error) {
      if (!signal.aborted) deadline.fail(error);
      return { action: 'cancel' };
    }
  }

  private async converse(tool: ListedTool): Promise<CallToolResult> {
    const { input, idempotencyKey } = this.call;
    const meta = idempotencyKey === undefined ? {} : { _meta: { [KEY_META]: idempotencyKey } };
    let carried = {};
    for (let round = 0; round < MOST_ROUNDS; round += 1) {
      this.deadline.signal.throwIfAborted();
      const params: CallToolRequest['params'] = { name: tool.name, arguments: input, ...meta, ...carried };
      const result: unknown = await this.link.client.callTool(params, {
        signal: this.deadline.signal,
        timeout: LONGEST_TIMER_MS,
        onprogress: ({ progress, total, message }) => this.call.progress?.({ progress, total, message }),
        toolDefinition: tool,
        allowInputRequired: true,
      });
      if (!isInputRequiredResult(result)) return result as CallToolResult;
      const { requestState } = result;
      carried = {
        inputResponses: await this.answer(result),
        ...(requestState !== undefined && { requestState }),
      };
    }
    throw new ToolError(`The MCP server ${this.call.server} still wanted input after ${MOST_ROUNDS} rounds.`);
  }

  private async answer({ inputRequests = {} }: InputRequiredResult): Promise<Record<string, ElicitResult>> {
    const answers: [string, ElicitResult][] = [];
    for (const [key, request] of Object.entries(inputRequests)) {
      if (request.method !== 'elicitation/create')
        throw new ToolError(`The MCP server needs ${request.method}, which Holdfast does not offer.`);
      answers.push([key, await this.ask(request.params)]);
    }
    // With nothing to answer, the server is asking to be polled.
    if (answers.length === 0) await sleep(250, undefined, { signal: this.deadline.signal });
    return Object.fromEntries(answers);
  }
}

export interface McpProgress {
  progress: number;
  total?: number | undefined;
  message?: string | undefined;
}

export interface McpCall {
  server: string;
  /** The server's own name for it. */
  tool: string;
  input: Record<string, unknown>;
  signal: AbortSignal;
  /** Lets the server tell a repeat from a new call. */
  idempotencyKey?: string;
  /** The call is refused unless the live tool has this fingerprint. */
  fingerprint?: string;
  /** Where to save audio and other binary content. Without it, such content is only named. */
  saveAs?: string;
  progress?: (update: McpProgress) => void;
}
