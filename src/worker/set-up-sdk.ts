import { makeTelemetryFilterString, Runtime, type Logger } from '@temporalio/worker';
import type { Service } from '../runtime/service.js';
import { listenAddress } from '../telemetry/worker-port.js';

/** The SDK's warning of a workflow task that took over 5 s, as one that waits for a model is meant to. */
const LONG_TASK = '[TMPRL1104]';

/** Sends the log and metrics of Temporal's SDK where ours go. It can be done once in a process. */
export function setUpSdk({ log, env }: Service): void {
  const logger: Logger = {
    log: (level, message, meta) => logger[level.toLowerCase() as 'info'](message, meta),
    trace: () => {},
    debug: () => {},
    info: (message, meta) => log.info(meta ?? {}, message),
    warn(message, meta) {
      if (!message.includes(LONG_TASK)) log.warn(meta ?? {}, message);
    },
    error: (message, meta) => log.error(meta ?? {}, message),
  };
  const logging = { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} };
  const address = listenAddress(env, 'HOLDFAST_TEMPORAL_METRICS_PORT');
  const metrics = address && {
    prometheus: {
      bindAddress: `${address.host.includes(':') ? `[${address.host}]` : address.host}:${address.port}`,
      countersTotalSuffix: true,
      unitSuffix: true,
      useSecondsForDurations: true,
    },
  };
  try {
    Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging, metrics } });
  } catch (error) {
    if (metrics)
      throw new Error(`Cannot use HOLDFAST_TEMPORAL_METRICS_PORT: ${(error as Error).message}`, {
        cause: error,
      });
    log.debug({ err: error }, 'the program that embeds this worker has set up Temporal already');
  }
}
