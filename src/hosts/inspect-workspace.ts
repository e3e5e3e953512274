import type { Environment } from '../config/home.js';
import { InputError } from '../config/input-error.js';
import { requireDirectory } from '../config/require-directory.js';
import type { Mode, SettingsFlags } from '../config/settings.js';
import { defineErrand } from './errands.js';
import { explainMissingPrice, ratesOf } from '../models/prices.js';
import { readSettings } from '../pipeline/scope.js';

export interface Inspection {
  directory: string;
  flags: SettingsFlags;
  env?: Environment;
  /** For a turn with a limit on its cost. */
  needsPrices?: { models: string[]; mode?: Mode };
}

/** Refuses a missing directory and broken settings early. The worker reads them again when the turn begins. */
export const inspectWorkspace = defineErrand(
  'inspectWorkspace',
  (service, inspection: Inspection): string => {
    const { directory, flags, env = service.env, needsPrices } = inspection;
    const workspace = requireDirectory(directory, 'The working directory');
    const settings = readSettings(service, workspace, flags, env);
    if (needsPrices) {
      const isAuto = (needsPrices.mode ?? settings.defaultMode) === 'auto';
      const models = [...needsPrices.models, isAuto ? settings.autoMode.model : undefined];
      const unpriced = models.find((name) => name && !ratesOf(settings.options, name));
      if (unpriced) throw new InputError(explainMissingPrice(unpriced));
    }
    return workspace;
  },
);
