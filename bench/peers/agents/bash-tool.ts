export const BASH_TOOL = {
  name: 'Bash',
  description: 'Runs a command',
  parameters: {
    type: 'object' as const,
    properties: { command: { type: 'string' as const } },
    required: ['command'],
    additionalProperties: false as const,
  },
};
