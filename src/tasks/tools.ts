import type { Service } from '../pipeline/runtime.js';
import type { Tool } from '../tools/tool.js';

export function backgroundTools(_service: () => Service): Tool[] {
  return [];
}
