import type { Tool as McpTool } from '@modelcontextprotocol/server';
import type { ToolsView, ToolView } from '../../client/index.js';
import { callCancelOffer, callResultOffer, runTurn } from './calls.js';
import { hints, type Offer, type Scope } from './exchange.js';
import { jobOffers } from './jobs.js';
import { resultOf } from './results.js';

/** What an MCP client may call: nothing else is accepted, under any alias. */
export function offersFrom({ tools }: ToolsView, scope: Scope): Offer[] {
  // FanOut would hold up the session for as long as its job runs, so it is offered as JobStart.
  const fanOut = tools.find(({ name }) => name === 'FanOut');
  const own = [callCancelOffer, callResultOffer, ...(fanOut ? jobOffers(fanOut, scope) : [])];
  const isOffered = ({ name, offeredIn }: ToolView): boolean =>
    offeredIn.includes('mcp') && !own.some(({ definition }) => definition.name === name);
  return [...tools.filter(isOffered).map(toolOffer), ...own];
}

function toolOffer(tool: ToolView): Offer {
  const { name, description, input_schema, readOnly } = tool;
  return {
    definition: {
      name,
      description,
      inputSchema: input_schema as McpTool['inputSchema'],
      annotations: hints(tool),
    },
    call: async (input, exchange) =>
      resultOf(await runTurn({ ...exchange.scope, call: { name, input }, readOnly }, exchange)),
  };
}
