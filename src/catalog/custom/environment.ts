import { withoutForgeTokens } from '../../config/forge-tokens.js';
import type { Settings } from '../../config/settings.js';
import type { TurnRequest } from '../../store/tables/turns.js';
import { digest } from '../../text/ids.js';

export type Variables = Readonly<Record<string, string>>;

/** The settings' `env`, as a turn's commands and custom tools get it. */
export function variablesOf({ env }: Pick<Settings, 'env'>, { job }: Pick<TurnRequest, 'job'>): Variables {
  return job === undefined ? env : withoutForgeTokens(env);
}

/** A module may read its variables once and keep them, so whatever holds a module's process is keyed by them too. */
export function keyWith(variables: Variables, id: string): string {
  return `${id} ${digest(JSON.stringify(variables))}`;
}

/** A project's `NODE_OPTIONS` is meant for its own programs, and may name files that a module's process cannot load. */
export function processEnvironment({ NODE_OPTIONS: _options, ...variables }: Variables): NodeJS.ProcessEnv {
  return { ...process.env, ...variables };
}
