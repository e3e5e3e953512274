// Hooks that load, but will not do what their author expects.
import { TOOL_EVENTS, type HookEntry, type HookEvent } from '../settings.js';

/** The start of a command whose program, or whose interpreter's script, is a relative path. */
const RELATIVE_SCRIPT =
  /^\s*(?:["']?([\w.][\w.-]*\/[^\s"';|&]+)|(?:\S*\/)?(?:(?:ba|z)?sh|python[\d.]*|node|ruby|perl|tsx|(?:uv|bun|deno) run)\s+(?:-\S+\s+)*["']?([\w.][\w./-]*\.(?:sh|py|[cm]?[jt]s|rb|pl))\b)/;

export function hookWarnings({ handler, onFailure }: HookEntry): string[] {
  if (handler.type !== 'command') return [];
  const warnings: string[] = [];
  const found = RELATIVE_SCRIPT.exec([handler.command, ...(handler.args ?? [])].join(' '));
  const script = found?.[1] ?? found?.[2];
  if (script) {
    warnings.push(
      `the hook's script ${script} is a relative path, so it is not found after a cd. Write "$CLAUDE_PROJECT_DIR"/${script.replace(/^\.\//, '')}.`,
    );
  }
  if (handler.asyncRewake) warnings.push('asyncRewake runs as async: the hook cannot wake the model.');
  if (onFailure && (handler.async || handler.asyncRewake))
    warnings.push('onFailure has no effect on an async hook, since nothing waits for it.');
  return warnings;
}

export function matcherWarnings(event: HookEvent, matcher: string = ''): string[] {
  if (!TOOL_EVENTS.includes(event)) return [];
  if (/^(Bash|Read|Edit|Write)\([^|?]*[ :./*].*\)$/.test(matcher))
    return [`a matcher sees only the tool's name. Put the rule ${matcher} in the hook's "if".`];
  if (/^mcp__[\w-]+$/.test(matcher) && matcher.split('__').length === 2)
    return [`the matcher ${matcher} names a server, and matches no tool. Write ${matcher}__.* instead.`];
  return [];
}
