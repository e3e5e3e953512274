// Client tools are made for a turn from what it declares, so they are in no catalogue.
import { LRUCache } from 'lru-cache';
import { clientCallResult } from '../../contract/client-tools.js';
import { asMachinery } from '../../errors/machinery-error.js';
import { CLIENT_CALL_TOPIC, offerClientCall } from '../../lifecycle/client-calls/offer.js';
import type { ResultContent } from '../../models/messages.js';
import { fromJson } from '../../store/json.js';
import type { Store } from '../../store/store.js';
import type { ClientTool, ClientTools } from '../../store/tables/client-calls.js';
import { digest } from '../../text/ids.js';
import { buildTool } from '../../tools/build-tool.js';
import { Wait, type Tool } from '../../tools/tool.js';
import { inputFor } from '../output/input.js';
import { endedWithoutResult, forModels } from './result.js';

const made = new WeakMap<Store, LRUCache<string, Tool[]>>();

/** The turn's tools. Those that it declares take the place of a project's custom tools of the same name. */
export function withClientTools(
  store: Store,
  tools: readonly Tool[],
  declared: ClientTools | undefined,
): readonly Tool[] {
  if (!declared) return tools;
  const known = made.get(store) ?? new LRUCache<string, Tool[]>({ max: 200 });
  const key = `${declared.submitter} ${declared.tools}`;
  const added =
    known.get(key) ?? fromJson(declared.tools).map((tool) => clientTool(store, tool, declared.submitter));
  made.set(store, known.set(key, added));
  return [...tools.filter(({ name }) => !added.some((tool) => tool.name === name)), ...added];
}

function clientTool(store: Store, tool: ClientTool, submitter: string): Tool {
  const { name, description, inputSchema, isReadOnly, isConcurrencySafe, isDestructive } = tool;
  const { input, judge } = inputFor(inputSchema);
  return buildTool<unknown, ResultContent>({
    name,
    description,
    input,
    formatSchemaError: ({ issues }) =>
      [`The input for ${name} is not valid:`, ...issues.map(({ message }) => `- ${message}`)].join('\n'),
    normalize(given) {
      const judgement = judge(given);
      return 'value' in judgement ? judgement.value : given;
    },
    output: clientCallResult.shape.content,
    source: { kind: 'client' },
    fingerprint: digest(JSON.stringify([description, inputSchema])),
    isReadOnly,
    isConcurrencySafe,
    isDestructive,
    summary: (given) => JSON.stringify(given),
    // Here it only reads and writes the store. The declared recovery is for the client's process.
    recovery: 'reconcile',
    usesStore: true,
    // It reads a cancel from the store, in the transaction that says whether the call was claimed.
    onCancel: 'finish',
    async call(given, { callKey: key, idempotencyKey, approvedBy }) {
      const details = { input: given as Record<string, unknown>, idempotencyKey, approvedBy };
      const standing = await asMachinery(
        store.write((tx) => offerClientCall(tx, { key, submitter, tool, details })),
      );
      if (standing.state === 'open')
        throw new Wait({ topic: CLIENT_CALL_TOPIC + standing.id, time: Date.now() + standing.lookAgainInMs });
      if (standing.state === 'ended') {
        const { content, errorKind } = endedWithoutResult(tool, standing);
        return { data: content, errorKind };
      }
      const { content, isError } = standing.result;
      return { data: await forModels(content), errorKind: isError ? 'failed' : undefined };
    },
    render: (content) => content,
  });
}
