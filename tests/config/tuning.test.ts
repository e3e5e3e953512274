import { expect, test } from 'vitest';
import { readTuning } from '../../src/config/tuning.js';

test('a time that no timer can hold is refused, and a size as large is not', () => {
  const large = String(2 ** 31);
  expect(() => readTuning({ HOLDFAST_SWEEP_EVERY_MS: large })).toThrow('HOLDFAST_SWEEP_EVERY_MS is at most');
  expect(readTuning({ HOLDFAST_MAX_REQUEST_BYTES: large }).maxRequestBytes).toBe(2 ** 31);
});
