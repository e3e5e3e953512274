// `npm run check:disk`. These checks restart the service many times, which is too slow for the suite.
import { defineConfig } from 'vitest/config';
import suite from '../../vitest.config.js';

export default defineConfig({
  test: { ...suite.test, include: ['tests/disk/*.check.ts'], globalSetup: [], testTimeout: 360_000 },
});
