import { fitResponse } from '../pipeline/budget.js';
import { savedResultPath } from '../pipeline/complete.js';
import type { Service } from '../pipeline/runtime.js';
import { runInnerCalls, type InnerOutcome, type InnerRequest } from '../sessions/inner-calls.js';
import type { ToolContext } from '../tools/context.js';
import { findTool } from '../tools/pool.js';

/** Its results share the budget of one response. */
export async function runBatch(
  { store, tools }: Service,
  calls: readonly InnerRequest[],
  context: ToolContext,
): Promise<InnerOutcome> {
  const { idempotencyKey: key } = context;
  const { results, ...passed } = await runInnerCalls(store, key, calls);
  const shortened = await fitResponse(
    results.map(({ content }, at) => {
      const limitsItself = findTool(tools, calls[at]!.name)?.maxResultSizeChars === Infinity;
      return { content, path: limitsItself ? undefined : savedResultPath(context, `${key}.${at}`) };
    }),
    context.options.maxResponseResultChars,
  );
  return {
    ...passed,
    results: results.map((one, at) => ({ ...one, content: shortened.get(at) ?? one.content })),
  };
}
