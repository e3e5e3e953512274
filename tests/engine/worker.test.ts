import { execa } from 'execa';
import { expect, it } from 'vitest';
import { builtFile } from '../../src/config/installation.js';
import { runningService } from '../support/running-service.js';

const world = runningService();

it('lets a program stop its worker more than once', async () => {
  const program = `
    const { startWorker } = await import(${JSON.stringify(builtFile('src/engine/worker.js'))});
    const worker = await startWorker();
    await Promise.all([worker.stop(), worker.stop()]);
    await worker.stop();
    console.log('stopped');
    process.exit();`;
  const script = `${world.service.project({ 'stop.mjs': program })}/stop.mjs`;
  const { stdout } = await execa(process.execPath, [script], { env: world.service.env, extendEnv: false });
  expect(stdout).toBe('stopped');
});
