import { checkSpec, permissionMethods, trait, type DeclaredCheck } from './declarations.js';
import type { Tool } from './tool.js';

type Trait = 'isReadOnly' | 'isConcurrencySafe' | 'isDestructive';
type Essential = 'name' | 'description' | 'input' | 'call';

export type ToolSpec<Input, Output, Progress> = Pick<Tool<Input, Output, Progress>, Essential> &
  Partial<Omit<Tool<Input, Output, Progress>, Essential | Trait | 'checkPermissions'>> &
  DeclaredCheck<Input> &
  Partial<Record<Trait, boolean | ((input: Input) => boolean)>>;

const DEFAULT_RESULT_CHARS = 50_000;

/** For a tool with no side effects: it runs in parallel with other reads, and runs again after a crash. */
export const READER_TRAITS = { recovery: 'repeat', isReadOnly: true, isConcurrencySafe: true } as const;

/**
 * Completes a tool. The defaults fail closed: it runs alone, it writes, and after a crash its outcome is unknown.
 * @throws if the name is not one that model APIs accept, or a field such as `recovery` is not valid.
 */
export function buildTool<Input, Output, Progress = never>(
  spec: ToolSpec<Input, Output, Progress>,
): Tool<Input, Output, Progress> {
  checkSpec(spec);
  return {
    ...spec,
    aliases: spec.aliases ?? [],
    recovery: spec.recovery ?? 'unknown',
    maxResultSizeChars: spec.maxResultSizeChars ?? DEFAULT_RESULT_CHARS,
    onCancel: spec.onCancel ?? 'abort',
    failureCancelsSiblings: spec.failureCancelsSiblings ?? false,
    isReadOnly: trait(spec.isReadOnly, false),
    isConcurrencySafe: trait(spec.isConcurrencySafe, false),
    isDestructive: trait(spec.isDestructive, true),
    summary: spec.summary ?? (() => spec.name),
    normalize: spec.normalize ?? ((input) => input),
    validateInput: spec.validateInput ?? (() => undefined),
    ...permissionMethods(spec),
    render: spec.render ?? ((data) => (typeof data === 'string' ? data : (JSON.stringify(data) ?? ''))),
  };
}
