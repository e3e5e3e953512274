import type { Snapshot } from '../agents/snapshot.js';
import { compileRules } from '../permissions/rules/rule-set.js';
import { isToolHidden } from '../permissions/visibility.js';
import { isInPool } from '../tools/pool.js';
import { skillTool } from '../tools/builtin/skill.js';
import { findSkill } from './find.js';
import { commandsIn } from './template.js';

/** Beyond this, skills are listed by name alone. */
const LISTING_CHARS = 16_000;

/** For the system prompt, and not the tool's description, so that a new file never changes a session's tools. */
export function describeSkills(settings: Snapshot): string[] {
  if (!settings.skills?.length) return [];
  const invoke = (): Promise<never> => Promise.reject(new Error('This copy is only looked at'));
  const tool = skillTool({ find: findSkill, commandsIn, invoke });
  const { deny } = compileRules(settings.rules);
  const skills = settings.skills.filter(
    ({ name, forModel }) => forModel && !deny.findName([tool.name], name),
  );
  if (skills.length === 0 || !isInPool(tool, settings) || isToolHidden(tool, settings)) return [];
  let room = LISTING_CHARS;
  const lines = skills.map(({ name, argumentHint, description }) => {
    const line = `- ${name}${argumentHint ? ` ${argumentHint}` : ''}: ${description}`;
    room -= line.length;
    return room < 0 ? `- ${name}` : line;
  });
  const opening = 'When one of these skills fits the task, load it with Skill, and follow its instructions:';
  return [[opening, ...lines].join('\n')];
}
