// How a worker that was given tools offers them to the rest of its home: a record of them, and a port on which the
// other workers ask it to run their calls' stages.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { describeCustom } from '../catalog/custom/descriptor.js';
import { forgetPredecessors, saveToolWorker, type ToolWorkerRecord } from '../catalog/custom/tool-workers.js';
import { LOOPBACK } from '../engine/ports.js';
import { WORKER_TOPIC, type StageRequest } from '../pipeline/route.js';
import { identify } from '../processes/identity.js';
import type { Service } from '../runtime/service.js';
import { wakeWaiters } from '../store/outbox.js';
import { newId } from '../text/ids.js';
import type { Tool } from '../tools/tool.js';
import type { CallOutcome } from '../workflows/protocol.js';

export interface ToolPort {
  /** Records that the worker is still there. After a crash, its tools are offered for a time from the last of these. */
  renew(): void;
  /** The stages that it has taken still get their answers. */
  close(): void;
}

const stageRequest: z.ZodType<StageRequest> = z.object({
  stage: z.enum(['preHooks', 'permission', 'tool', 'postHooks']),
  key: z.string(),
});

export async function openToolPort(
  { home, store, log }: Service,
  tools: readonly Tool[],
  runStage: (request: StageRequest) => Promise<CallOutcome>,
): Promise<ToolPort> {
  const described = tools.map(describeCustom);
  // Secret, so that another user of the machine cannot keep the worker busy.
  const path = `/${randomBytes(24).toString('base64url')}`;
  const server = createServer((incoming, response) => {
    if (incoming.url !== path) return void response.writeHead(404, { connection: 'close' }).end();
    json(incoming)
      .then((body) => runStage(stageRequest.parse(body)))
      .then(
        (outcome) => response.end(JSON.stringify(outcome)),
        () => response.writeHead(500).end(),
      );
  });
  await once(server.listen(0, LOOPBACK).unref(), 'listening');
  const record: ToolWorkerRecord = {
    id: newId('worker'),
    identity: identify(process.pid)!,
    tools: described,
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}${path}`,
    startedAt: Date.now(),
    seenAt: Date.now(),
  };
  saveToolWorker(home, record);
  forgetPredecessors(home, record);
  await store.write((tx) => wakeWaiters(tx, WORKER_TOPIC));

  function renew(): void {
    try {
      saveToolWorker(home, { ...record, seenAt: Date.now() });
    } catch (error) {
      log.warn({ err: error }, "could not record the worker's tools");
    }
  }
  return {
    renew,
    close() {
      record.url = undefined;
      renew();
      server.close();
    },
  };
}
