import { expect } from 'vitest';
import type { TurnView } from '../../src/client/index.js';
import { bash } from '../support/running-service.js';

export const background = (command: string, more: object = {}) =>
  bash(command, { run_in_background: true, ...more });
export const call = (name: string, input: object) => ({ name, input });

export const textOf = (turn: TurnView, index = 0) => turn.results[index]?.content as string;

export function idIn(text: string, prefix = 'task') {
  const pattern = new RegExp(`${prefix}_[0-9a-f]{16}`);
  expect(text).toMatch(pattern);
  return pattern.exec(text)![0];
}
