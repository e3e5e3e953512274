// The API process.
import { randomBytes } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { readExposure } from '../config/exposure.js';
import { readOrCreate } from '../config/read-or-create.js';
import { readTuning } from '../config/tuning.js';
import { connectClient } from '../engine/connect.js';
import { serve } from '../engine/serve.js';
import { startNotifier } from '../notifications/notifier.js';
import { linkBase } from '../notifications/webhooks.js';
import { announce, recordedApiPort } from '../processes/records.js';
import { moveLinks } from '../store/webhooks.js';
import { startTelemetry } from '../telemetry/telemetry.js';
import { startDispatcher } from '../worker/dispatcher.js';
import { handOverDispatch } from '../worker/hand-over.js';
import { Lender } from '../worker/key-port.js';
import { openService } from '../worker/open-service.js';
import { requireSameEngine } from '../worker/same-engine.js';
import { createApp } from './app.js';
import { listen } from './listen.js';

await serve('api', async () => {
  const tuning = readTuning();
  const exposure = readExposure(process.env);
  // A copy, since each request goes through it, and to read the process's own is slow.
  const service = await openService('api', { ...process.env });
  const { home, log } = service;
  const token = readOrCreate(home.token, () => randomBytes(32).toString('base64url'));
  chmodSync(home.token, 0o600);
  const client = await connectClient(home, process.env);
  await requireSameEngine(service, client);
  const telemetry = await startTelemetry(service, client, 'api');
  const dispatcher = startDispatcher(service, { client }, tuning);
  handOverDispatch(service, dispatcher);
  const notifier = startNotifier(service, tuning);
  // Another API may add the first webhook, and a notifier that knows of none listens to nothing.
  const looking = setInterval(notifier.trigger, tuning.sweepEveryMs);
  const notifications = { trigger: notifier.trigger, consoleUrl: (): string => linkBase(process.env, url) };

  const app = createApp({ ...service, tuning, telemetry, notifications, lender: new Lender(service) }, token);
  const { url, close } = await listen(app, exposure, recordedApiPort(home));
  await moveLinks(service.store, notifications.consoleUrl());
  announce(home, 'api', { url, bound: exposure.host });
  log.info({ url }, 'the API is ready');
  process.stderr.write(`The API is ready at ${url}.\n`);

  return {
    async stop() {
      await close();
      clearInterval(looking);
      dispatcher.stop();
      await Promise.all([notifier.stop(), telemetry.stop()]);
      await service.store.close();
    },
  };
});
