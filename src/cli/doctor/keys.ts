// No key is tried: the doctor sends nothing to a model provider.
import type { Environment, Home } from '../../config/home.js';
import { liveRecords, modelVariablesIn, type ProcessRecord } from '../../engine/records.js';
import { adviseOn, readEndpoint } from '../../models/endpoint.js';
import { broken, ok, reasonOf, warning, type Verdict } from './finding.js';

const PROVIDERS = ['anthropic', 'openai'] as const;

export function checkKeys(home: Home, env: Environment): Verdict[] {
  const own = modelVariablesIn(env);
  const workers = liveRecords(home, 'worker').filter(({ modelVariables }) => modelVariables);
  const ofWorkers = workers.map((worker) => checkWorker(worker, own));
  if (own.length > 0) return [...checkShell(own, env), ...ofWorkers];
  if (workers.some(({ modelVariables }) => modelVariables?.length))
    return [ok("This shell has no model key, so a restart from here would drop the worker's"), ...ofWorkers];
  return [
    warning(
      'There is no model key. `exec` and `mcp` need none; `run` and jobs with a prompt do.',
      'Set ANTHROPIC_API_KEY, OPENAI_API_KEY or OPENAI_BASE_URL, then run `holdfast up --restart`.',
    ),
  ];
}

function checkShell(own: readonly string[], env: Environment): Verdict[] {
  return PROVIDERS.flatMap((provider) => {
    const names = own.filter((name) => name.startsWith(provider.toUpperCase()));
    if (names.length === 0) return [];
    try {
      return ok(`This shell has ${names.join(' and ')}, for ${readEndpoint(provider, env).host}`);
    } catch (error) {
      const [variable = ''] = reasonOf(error).split(' ');
      return broken(
        `In this shell, ${reasonOf(error).replace(adviseOn(variable), '').trim()}`,
        adviseOn(variable),
      );
    }
  });
}

function checkWorker({ identity, modelVariables = [] }: ProcessRecord, own: readonly string[]): Verdict {
  const worker = `The worker (pid ${identity.pid})`;
  const missing = own.filter((name) => !modelVariables.includes(name));
  if (missing.length === 0) return ok(`${worker} has ${modelVariables.join(' and ') || 'no model key'}`);
  return warning(
    `${worker} was started without ${missing.join(' and ')}, which this shell has.`,
    'Run `holdfast up --restart` in this shell.',
  );
}
