import type { Tool as McpTool } from '@modelcontextprotocol/server';
import type { ToolsView, ToolView } from '../../client/index.js';
import { callResultOffer, runTurn } from './calls.js';
import { hints, type Offer, type Scope } from './exchange.js';
import { jobOffers } from './jobs.js';
import { resultOf } from './results.js';

const WITHHELD = new Set([
  // They serve Holdfast's own model loop, and the client has its own.
  'Agent',
  'AskUserQuestion',
  'Brief',
  'EndConversation',
  'ScheduleCron',
  'TodoWrite',
  'ToolSearch',
  'SendMessage',
  'TaskCreate',
  'TaskGet',
  'TaskList',
  'TaskUpdate',
  'TeamCreate',
  'TeamDelete',
  // They change a mode, a setting or what is allowed.
  'Config',
  'EnterPlanMode',
  'ExitPlanMode',
  'Skill',
  // It would reach the others.
  'Batch',
  // It would hold up the session for as long as its job runs, so it is offered as JobStart.
  'FanOut',
]);

/** What an MCP client may call: nothing else is accepted, under any alias. */
export function offersFrom({ tools }: ToolsView, scope: Scope): Offer[] {
  const fanOut = tools.find(({ name }) => name === 'FanOut');
  const own = [callResultOffer, ...(fanOut ? jobOffers(fanOut, scope) : [])];
  const isOffered = ({ name }: ToolView): boolean =>
    !WITHHELD.has(name) && !own.some(({ definition }) => definition.name === name);
  return [...tools.filter(isOffered).map(poolOffer), ...own];
}

function poolOffer(tool: ToolView): Offer {
  const { name, description, input_schema } = tool;
  return {
    definition: {
      name,
      description,
      inputSchema: input_schema as McpTool['inputSchema'],
      annotations: hints(tool),
    },
    call: async (input, exchange) =>
      resultOf(await runTurn({ ...exchange.scope, calls: [{ name, input }] }, exchange)),
  };
}
