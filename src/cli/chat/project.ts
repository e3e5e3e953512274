// What the settings files of a folder mean for the chat, before any turn has read them.
import type { Mode } from '../../config/settings.js';
import { loadSettings } from '../../config/load-settings.js';
import { findBundledSkill, SCRIPT_GUIDE } from '../../definitions/skills/bundled.js';
import { withSkills } from '../../definitions/skills/load.js';
import { settingsRequest, type PermissionOptions } from '../flags.js';
import type { Named } from './completion.js';

export interface Project {
  /** Those that a person can type. */
  skills: Named[];
  notices: string[];
  defaultMode: Mode;
}

export function readProject(options: PermissionOptions, cwd: string): Project {
  const request = settingsRequest({ ...options, cwd });
  const settings = withSkills(loadSettings(request), request);
  const skills = [...(settings.skills ?? []), findBundledSkill(settings, SCRIPT_GUIDE) ?? []]
    .flat()
    .filter(({ forUser }) => forUser);
  return {
    skills: skills.map(({ name, argumentHint, description }) => ({ name, hint: argumentHint, description })),
    notices: settings.notices,
    defaultMode: settings.defaultMode ?? 'default',
  };
}
