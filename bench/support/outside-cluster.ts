// A Temporal server that Holdfast did not start, with none of the embedded engine's tuning, and its own metrics.
import { spawn } from 'node:child_process';
import { choosePort, LOOPBACK } from '../../src/engine/ports.js';
import { createTestService, TEMPORAL_BIN } from '../../tests/support/service.js';
import { until } from '../../tests/support/until.js';
import { withCleanUp } from './clean-up.js';

export interface Cluster {
  address: string;
  /** The sum of a counter's series that have these labels. The server updates it once a second. */
  counter(name: string, labels?: Record<string, string>): Promise<number>;
}

export async function withOutsideCluster(work: (cluster: Cluster) => Promise<void>): Promise<void> {
  // This gives a scratch HOME, and ends whatever was started under it.
  const scratch = createTestService();
  const port = await choosePort();
  const metricsPort = await choosePort(undefined, port);
  const flags = [`--ip=${LOOPBACK}`, `--port=${port}`, `--metrics-port=${metricsPort}`, '--headless'];
  // The check calls Temporal's servers.
  const noVersionCheck = '--dynamic-config-value=frontend.enableServerVersionCheck=false';

  async function counter(name: string, labels: Record<string, string> = {}): Promise<number> {
    const page = await (await fetch(`http://${LOOPBACK}:${metricsPort}/metrics`)).text();
    const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
    return page
      .split('\n')
      .filter((line) => line.startsWith(`${name}{`) && wanted.every((label) => line.includes(label)))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }

  await withCleanUp(scratch.dispose, async () => {
    const server = spawn(TEMPORAL_BIN, ['server', 'start-dev', ...flags, noVersionCheck], {
      env: scratch.env,
      cwd: scratch.userHome,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    let output = '';
    server.stdout.on('data', (chunk: Buffer) => (output += chunk.toString()));
    await until(() => output.includes(`:${port}`));
    await work({ address: `${LOOPBACK}:${port}`, counter });
  });
}
