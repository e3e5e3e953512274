import type { Command } from 'commander';

export function addSessionActions(_program: Command, _sessions: Command): void {}
