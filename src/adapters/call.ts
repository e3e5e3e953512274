// What an adapter hands over, and what it gets back.
import type { ApprovalView, ResultView, ToolkitOptions, TurnView } from '../client/index.js';

export interface AdapterOptions extends ToolkitOptions {
  /** Gives each tool a schema for OpenAI's strict mode, where its input allows. */
  strict?: boolean;
  /** Whether the model gets a result's images. By default it does, unless its API is known to take none there. */
  images?: boolean;
}

export interface Call {
  id: string;
  name: string;
  input: unknown;
  /** The same object for all calls of one response. */
  response: object;
  /** Tells it from an earlier call with the same id and input, and is the same after a resume. */
  repeat: string;
  /** Set where the framework can tell that the model has just made it, and that the run is not being resumed. */
  isNew?: boolean;
  /** Whether the conversation has the call with this id. */
  knows(id: string): boolean;
}

export type Block = Exclude<ResultView['content'], string>[number];

export interface ToolOutput {
  /** The result, and after it whatever hooks and tasks have to tell the model. */
  content: Block[];
  isError: boolean;
  errorKind?: ResultView['errorKind'];
}

export interface Ended {
  state: 'ended';
  output: ToolOutput;
  /** Present if a hook stopped the agent, or the turn failed. */
  stopped?: TurnView;
}

export interface Waiting {
  /** `behind` is a call that was not submitted, because the request of an earlier one holds up the session. */
  state: 'asks' | 'behind';
  request: ApprovalView;
}

export const NO_IMAGE = {
  type: 'text',
  text: "[An image was left out: you cannot be shown one in a tool's result.]",
} as const;

export function outputOf({ results: [result], messages, error }: TurnView, notes: string[]): ToolOutput {
  if (!result) return notStarted(`its turn ended first: ${error}`);
  const { content, isError, errorKind } = result;
  const blocks: Block[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  const added = [...messages, ...notes].map((text): Block => ({ type: 'text', text }));
  return { content: [...blocks, ...added], isError, errorKind };
}

export function notStarted(reason: string): ToolOutput {
  const text = `This call was not started, because ${reason}.`;
  return { content: [{ type: 'text', text }], isError: true, errorKind: 'cancelled' };
}

/** A request with an image that the API refuses would be refused for the rest of the conversation. */
export function withoutImages(output: ToolOutput): ToolOutput {
  return { ...output, content: output.content.map((block) => (block.type === 'text' ? block : NO_IMAGE)) };
}

function hasImages({ content }: ToolOutput): boolean {
  return content.some(({ type }) => type === 'image');
}

export function textOf({ content }: ToolOutput): string {
  return content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n\n');
}

/** For a framework or an API that has no flag for errors. Anthropic's API refuses an empty block of text. */
export function flagged(output: ToolOutput): string | Block[] {
  if (!hasImages(output)) return (output.isError ? 'Error: ' : '') + textOf(output);
  const blocks = output.content.filter((block) => block.type !== 'text' || block.text.trim() !== '');
  return output.isError ? [{ type: 'text', text: 'Error: the call failed.' }, ...blocks] : blocks;
}
