import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { decide, root, type Setup } from './world.js';

const groups = readFileSync(new URL('commands.txt', import.meta.url), 'utf8')
  .split(/^## /m)
  .slice(1)
  .map((group) => {
    const [setup, ...sections] = group.split(/^= /m);
    const rows = sections.flatMap((section) => {
      const [expected, ...lines] = section.trim().split('\n');
      return lines.map((line) => [expected!, line] as const);
    });
    return [setup!.trim(), rows] as const;
  });

describe.each(groups)('with %s', (setup, rows) => {
  test.each(rows)('%s: %s', (expected, line) => {
    const command = line.replaceAll('⏎', '\n').replaceAll('$ROOT', root);
    const decision = decide(command, JSON.parse(setup) as Setup);
    expect(decision.behavior, decision.reason).toBe(expected);
  });
});
