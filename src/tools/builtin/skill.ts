import { z } from 'zod';
import type { Snapshot } from '../../agents/snapshot.js';
import type { Skill } from '../../skills/definition.js';
import { buildTool } from '../build-tool.js';
import type { ToolContext } from '../context.js';
import { lenientObject } from '../lenient.js';
import { ToolError, type Tool, type ToolResult } from '../tool.js';

const input = lenientObject({
  skill: z.string().min(1).describe('Its name, as the system prompt lists it'),
  args: z.string().optional().describe('Its arguments, as on a command line'),
});
type SkillInput = z.infer<typeof input>;

export interface Skills {
  find(settings: Pick<Snapshot, 'skills'>, name: string): Skill | undefined;
  commandsIn(body: string): string[];
  invoke(skill: Skill, args: string, context: ToolContext): Promise<ToolResult<string>>;
}

const DESCRIPTION = `Loads a skill: the user's or the project's instructions for one kind of task. Follow what it returns.
Use it before you begin a task that a skill in the system prompt fits. If none is listed there, there are none.`;

export function skillTool(
  { find, commandsIn, invoke }: Skills,
  settings: Pick<Snapshot, 'skills' | 'readOnly'> = {},
): Tool<SkillInput, string> {
  const unknown = ({ skill }: SkillInput): string => {
    const names = (settings.skills ?? []).filter(({ forModel }) => forModel).map(({ name }) => name);
    return `There is no skill ${JSON.stringify(skill.slice(0, 150))}. The skills are: ${names.join(', ') || 'none'}.`;
  };
  return buildTool({
    name: 'Skill',
    description: DESCRIPTION,
    input,
    output: z.string(),
    recovery: 'repeat',
    maxResultSizeChars: 100_000,
    tailor: (snapshot) => skillTool({ find, commandsIn, invoke }, snapshot),
    isReadOnly(call) {
      const skill = find(settings, call.skill);
      return settings.readOnly === true || (!!skill && !skill.fork && commandsIn(skill.body).length === 0);
    },
    summary: ({ skill, args = '' }) => `/${skill} ${args}`.trim(),
    // Rules and hooks see the skill's real name.
    normalize: (call) => ({ ...call, skill: find(settings, call.skill)?.name ?? call.skill }),
    validateInput: (call) => (find(settings, call.skill) ? undefined : unknown(call)),
    access: ({ skill }) => [{ kind: 'name', name: skill }],
    checkPermissions: () => ({ behavior: 'allow', reason: "Each of the skill's own calls is judged." }),
    async call(call, context) {
      const skill = find(settings, call.skill);
      if (!skill) throw new ToolError(unknown(call), 'invalid_input');
      return invoke(skill, call.args?.trim() ?? '', context);
    },
  });
}
