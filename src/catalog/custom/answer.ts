// Runs a custom tool's code, in whichever process has it. Each question brings the input as it was asked, so the tool
// gets what its schema makes of that, such as a bigint, while the pipeline sees only JSON.
import { ToolError } from '../../errors/tool-error.js';
import type { ResultContent } from '../../models/messages.js';
import type { Access, Place, ToolVerdict } from '../../permissions/judged-tool.js';
import type { ToolContext } from '../../tools/context.js';
import { parseInput } from '../../tools/parse-input.js';
import { summarize } from '../../tools/prepared.js';
import { render, requireResult } from '../../tools/tool-result.js';
import type { Tool, ToolResult } from '../../tools/tool.js';
import { askForRetry } from './failed-attempt.js';

export interface Subject {
  /** Not yet parsed. */
  input: unknown;
  place: Place;
}

export type Question =
  { kind: 'assess' } | { kind: 'validate' } | { kind: 'preview' } | { kind: 'replace'; output: unknown };

/** The results of a tool's synchronous methods, for one input. */
export interface Assessment {
  input: object;
  traits: Pick<Tool, 'recovery' | 'onCancel' | 'maxResultSizeChars' | 'failureCancelsSiblings'>;
  isReadOnly: boolean;
  isConcurrencySafe: boolean;
  isDestructive: boolean;
  summary: string;
  access: Access[];
  verdict?: ToolVerdict;
  forClassifier?: string;
  hasPreview: boolean;
  asksQuestions: boolean;
}

export async function answer(
  tool: Tool,
  { input: raw, place }: Subject,
  question: Question,
): Promise<unknown> {
  if (question.kind === 'replace') {
    const data = tool.output ? tool.output.parse(question.output) : question.output;
    return { data: asJson(data), content: render(tool, data) };
  }
  const parsed = parseInput(tool, raw, place);
  if ('problem' in parsed) return question.kind === 'assess' ? parsed : parsed.problem;
  const { input } = parsed;
  if (question.kind === 'assess') return assess(tool, input, place);
  if (question.kind === 'preview') return asJson(await tool.preview?.(input, place));
  const problem: unknown = await tool.validateInput(input, place);
  return problem && typeof problem !== 'string' ? JSON.stringify(problem) : problem || undefined;
}

export async function callTool(
  tool: Tool,
  { input, place }: Subject,
  context: ToolContext,
): Promise<ToolResult<unknown> & { rendered: ResultContent }> {
  const parsed = parseInput(tool, input, place);
  if ('problem' in parsed) throw new ToolError(parsed.problem, 'invalid_input');
  let result: ToolResult<unknown>;
  // Only the tool's own error can be retried. After a fault in its result, it has had its effect.
  try {
    result = await tool.call(parsed.input, context);
  } catch (error) {
    return askForRetry(tool, error, context);
  }
  const { data, errorKind, overflow, messages, contextChange } = requireResult(result);
  const effects = asJson({ errorKind, overflow, messages, contextChange }) as object;
  return { ...effects, data, rendered: asJson(render(tool, data)) as ResultContent };
}

function assess(tool: Tool, input: unknown, place: Place): Assessment {
  const { recovery, onCancel, maxResultSizeChars, failureCancelsSiblings } = tool;
  const plain = asJson(input);
  return {
    input: typeof plain === 'object' && plain !== null ? plain : { value: plain },
    traits: { recovery, onCancel, maxResultSizeChars, failureCancelsSiblings },
    isReadOnly: tool.isReadOnly(input),
    isConcurrencySafe: tool.isConcurrencySafe(input),
    isDestructive: tool.isDestructive(input),
    summary: summarize({ tool, input }),
    access: tool.access(input),
    verdict: tool.checkPermissions(input, place),
    forClassifier: tool.describeForClassifier?.(input),
    hasPreview: tool.preview !== undefined,
    asksQuestions: tool.checkAnswers !== undefined,
  };
}

/** What people, rules and hooks are shown. JSON alone would refuse a bigint, and show a set or a map as empty. */
function asJson(value: unknown): unknown {
  const text = JSON.stringify(value, (_key, inner: unknown) => {
    if (typeof inner === 'bigint') return String(inner);
    return inner instanceof Set || inner instanceof Map ? [...inner] : inner;
  });
  return text === undefined ? undefined : JSON.parse(text);
}
