import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { homeAt, sessionFolder } from '../../src/config/home.js';
import { ForkedOutputs } from '../../src/sessions/fork-outputs.js';
import { toJson } from '../../src/store/json.js';
import { scratch, writeFiles } from '../support/scratch.js';

test('a fork shares the saved outputs that it was told of, and never the transcript that grows', async () => {
  const home = homeAt(scratch());
  const original = sessionFolder(home, 'a');
  writeFiles(original, { 't_1.0.0.out': 'saved', 'transcript.jsonl': '{}\n' });
  const outputs = new ForkedOutputs(home, 'a', 'b', new Map([['t_1', 't_2']]));
  outputs.repoint(toJson(`See ${original}/t_1.0.0.out and ${original}/transcript.jsonl`));
  await outputs.carryOver({ withShellSetup: false });
  expect(readdirSync(sessionFolder(home, 'b'))).toEqual(['t_2.0.0.out']);
});
