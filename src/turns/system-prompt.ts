// The part of the system prompt that a submitter chooses. It is laid over the frozen one at each request.
import type { Profile } from '../store/tables/sessions.js';
import type { TurnRequest } from '../store/tables/turns.js';

/** A frozen prompt's first paragraph is Holdfast's own role. The rest is facts, tools' notes and instruction files. */
export function withOwnSystem(profile: Profile, { system, appendSystem }: TurnRequest): Profile {
  if (!system && !appendSystem) return profile;
  const [role, ...rest] = profile.system.split('\n\n');
  return {
    ...profile,
    system: [system || role, ...rest, ...(appendSystem ? [appendSystem] : [])].join('\n\n'),
  };
}
