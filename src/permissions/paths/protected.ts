// Files whose content other programs run or obey, so that writing them is more than an edit.
import { isWithin } from './links.js';
import type { Territory } from './territory.js';

const FOLDERS =
  /\/(?:\.git|\.config\/git|\.vscode|\.idea|\.husky|\.cargo|\.devcontainer|\.yarn|\.mvn)(?:\/|$)/i;
const FILES =
  /\/(?:\.(?:gitconfig|gitmodules|bashrc|bash_(?:profile|login|aliases|logout)|z(?:shrc|profile|shenv|login|logout)|profile|envrc|npmrc|yarnrc(?:\.yml)?|pnp\.cjs|pnp\.loader\.mjs|pnpmfile\.cjs|bazel(?:rc|version|iskrc)|pre-commit-config\.yaml|devcontainer\.json|ripgreprc)|\.?bunfig\.toml|\.?lefthook\.ya?ml|(?:gradle|maven)-wrapper\.properties|pyrightconfig\.json)$/i;
const SETTINGS =
  /\/(?:\.holdfast(?:\/|$)|\.claude(?!\/worktrees\/.)(?:\/|$)|\.mcp\.json$|\.claude\.json$)|^\/etc\/claude-code(?:\/|$)/i;

/** `settings` marks a file through which an agent could widen its own rights. */
export function findProtection(path: string, territory: Territory): 'settings' | 'tooling' | undefined {
  const worktree = territory.worktrees.find((folder) => isWithin(folder, path));
  const judged = path.slice(worktree?.length ?? 0);
  if (SETTINGS.test(judged) || territory.settingsFiles.includes(path)) return 'settings';
  return FOLDERS.test(judged) || FILES.test(judged) ? 'tooling' : undefined;
}
