import type { PermissionOptions } from '../flags.js';
import type { MetaOptions } from '../metadata-flag.js';
import type { ModelOptions } from '../model-flags.js';
import type { PromptOptions } from '../prompt-flags.js';

export interface ChatOptions extends PermissionOptions, ModelOptions, PromptOptions, MetaOptions {
  session?: string;
  continue?: boolean;
  pool?: string;
  host?: string;
}
