import type { Service } from '../pipeline/runtime.js';
import type { Tool } from '../tools/tool.js';

export function teamTools(_service: () => Service): Tool[] {
  return [];
}
