import type { Service } from '../pipeline/runtime.js';
import type { Tool } from '../tools/tool.js';

export function skillTools(_service: () => Service): Tool[] {
  return [];
}
