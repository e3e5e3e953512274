// What makes two calls the same call.
import type { McpCallRequest } from '../../../contract/mcp-calls.js';
import { digest } from '../../../text/ids.js';
import { isObject } from '../../../text/json.js';
import type { Tool } from '../../../tools/tool.js';
import type { Caller } from '../../access/caller.js';
import { claimantOf } from '../../access/ownership.js';

export interface Identity {
  identity: string;
  work: string;
  /** The client has named the call with a key. */
  isKeyed: boolean;
  onlyReads: boolean;
}

export function identifyCall(
  builtIn: readonly Tool[],
  caller: Caller,
  { call, key, readOnly = false, waiter }: McpCallRequest,
): Identity {
  const tool = builtIn.find(({ name }) => name === call.name);
  // A model that tries a command again often gives it more time, and describes it in other words.
  const { description: _words, timeout: _time, ...command } = call.input;
  const input = tool && 'command' in command ? command : call.input;
  const work = digestFor(caller, [waiter.origin, call.name, input]);
  const parsed = tool?.input.safeParse(call.input);
  return {
    identity: key === undefined ? work : digestFor(caller, key),
    work,
    isKeyed: key !== undefined,
    onlyReads: readOnly || (parsed?.success === true && tool?.isReadOnly(parsed.data) === true),
  };
}

/** It differs from one token to the next, and not with the order of an object's fields. */
export function digestFor(caller: Caller, value: unknown): string {
  const inOrder = (_key: string, inner: unknown): unknown =>
    isObject(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([one], [other]) => (one < other ? -1 : 1)))
      : inner;
  return digest(JSON.stringify([claimantOf(caller), value], inOrder));
}
