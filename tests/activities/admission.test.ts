import { expect, it } from 'vitest';
import { Admission } from '../../src/activities/admission.js';

function begin(kinds: string[]) {
  const admission = new Admission();
  const begun: string[] = [];
  for (const kind of kinds) void admission.run(kind === 'bulk', () => new Promise(() => begun.push(kind)));
  return begun;
}
const many = (kind: string) => Array<string>(100).fill(kind);

it("lets a person's stage pass a queue of bulk ones, and begins all although none ends", async () => {
  const begun = begin([...many('bulk'), 'person']);
  await expect.poll(() => begun.length).toBe(101);
  expect(begun.indexOf('person')).toBe(4);
});

it('does not starve bulk work', async () => {
  const begun = begin([...many('person'), 'bulk']);
  await expect.poll(() => begun.length).toBe(101);
  expect(begun.indexOf('bulk')).toBe(7);
});
