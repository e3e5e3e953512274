import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';
import type { NativeConnection } from '@temporalio/worker';
import type { Environment, Home } from '../config/home.js';
import { configuredCluster, type Cluster } from './cluster.js';
import { readyRecord } from './records.js';
import { openRelay } from './relay.js';

const ENGINE_WAIT_MS = 120_000;
const CLUSTER_WAIT_MS = 10_000;
const RECONNECT_MS = 250;

/** Waits for the home's engine if it is still starting. Close it with `client.connection.close()`. */
export async function connectClient(home: Home, env: Environment): Promise<Client> {
  const cluster = await configuredCluster(env);
  const connection = cluster
    ? await reach(cluster, () => Connection.connect(cluster.options))
    : connectToEngine(await awaitEngine(home));
  return new Client({ connection, namespace: cluster?.namespace ?? 'default' });
}

/** Waits for the home's engine if it is still starting. */
export async function connectWorker(
  home: Home,
  env: Environment,
): Promise<{ connection: NativeConnection; namespace: string }> {
  // Loaded here so that the API, which needs only a client, does not pay for it.
  const { NativeConnection } = await import('@temporalio/worker');
  const cluster = await configuredCluster(env);
  if (cluster) {
    const connection = await reach(cluster, () => NativeConnection.connect(cluster.options));
    return { connection, namespace: cluster.namespace };
  }
  await awaitEngine(home);
  const address = await openRelay(home);
  const connection = await NativeConnection.connect({ address, grpcCompression: { codec: 'none' } });
  return { connection, namespace: 'default' };
}

/** gRPC's own pauses grow to two minutes, which suits a distant server but not one that restarts in a second. */
function connectToEngine(address: string): Connection {
  const retries = defaultGrpcRetryOptions({ maxAttempts: 40, maxIntervalMs: () => RECONNECT_MS });
  return Connection.lazy({
    address,
    interceptors: [makeGrpcRetryInterceptor(retries)],
    channelArgs: {
      'grpc.initial_reconnect_backoff_ms': RECONNECT_MS,
      'grpc.max_reconnect_backoff_ms': RECONNECT_MS,
      'grpc.enable_http_proxy': 0,
    },
  });
}

async function awaitEngine(home: Home): Promise<string> {
  const deadline = performance.now() + ENGINE_WAIT_MS;
  while (performance.now() < deadline) {
    const address = readyRecord(home, 'engine')?.address;
    if (address) return address;
    await sleep(25);
  }
  throw new Error(`No engine is running in ${home.root}. Run "holdfast up", or set TEMPORAL_ADDRESS.`);
}

async function reach<Connected>(cluster: Cluster, connect: () => Promise<Connected>): Promise<Connected> {
  const deadline = performance.now() + CLUSTER_WAIT_MS;
  for (;;) {
    try {
      return await connect();
    } catch (cause) {
      if (performance.now() > deadline) {
        throw new Error(
          `Cannot connect to Temporal at ${cluster.options.address} (${(cause as Error).message}). ` +
            'Check TEMPORAL_ADDRESS and its TLS and key variables, or unset them to use the embedded engine.',
          { cause },
        );
      }
      await sleep(RECONNECT_MS);
    }
  }
}
