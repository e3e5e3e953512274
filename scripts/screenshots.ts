// Takes the pictures in docs/images from a scratch service. Run "node scripts/setup.js" first.
import { mkdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Locator, Page } from 'playwright-core';
import sharp from 'sharp';
import { HoldfastClient } from '../src/client/index.js';
import { launchChromium } from '../tests/support/chromium.js';
import { startMockModel } from '../tests/support/mock-model/index.js';
import { createTestService } from '../tests/support/service.js';
import { convertModule, JOB_MODEL, stageJob } from './job-scene.js';
import { fillInbox, inboxScript } from './screenshot-work.js';
import { fixRounding, SESSION_MODEL, stageSession } from './session-scene.js';

const IMAGES = fileURLToPath(new URL('../docs/images/', import.meta.url));

/** A scratch folder's name would be noise in the picture. */
const NAME_THE_PROJECT = String.raw`{
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode())
    texts.currentNode.data = texts.currentNode.data.replace(/\/\S*\/holdfast-service-\w+\/project-\w+/g, '/home/me/shop');
}`;

async function save(page: Page, name: string, part: Page | Locator = page): Promise<void> {
  mkdirSync(IMAGES, { recursive: true });
  await page.mouse.move(0, 0);
  await page.evaluate(NAME_THE_PROJECT);
  const picture = sharp(await part.screenshot({ animations: 'disabled' }));
  const { size } = await picture.png({ palette: true, dither: 0, effort: 10 }).toFile(`${IMAGES}${name}.png`);
  console.log(`docs/images/${name}.png: ${Math.round(size / 1024)} KB`);
}

const mock = await startMockModel((request) => {
  if (request.model === JOB_MODEL) return convertModule(request);
  return request.model === SESSION_MODEL ? fixRounding(request) : inboxScript(request);
});
const service = createTestService({ env: mock.env });
const browser = await launchChromium();
try {
  const { url, token } = await service.endpoint();
  const client = new HoldfastClient({ url, token });
  await fillInbox(service, client);

  const named = await client.tokens.create({ name: 'on-call', role: 'operator' });
  const page = await browser.newPage({ viewport: { width: 1200, height: 740 }, deviceScaleFactor: 1.5 });
  await page.goto(`${url}/#/inbox`);
  await page.getByLabel('Token').fill(named.token);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Approve', exact: true, disabled: false }).waitFor();
  await save(page, 'inbox');

  const session = await stageSession(service, client);
  await page.setViewportSize({ width: 1200, height: 830 });
  await page.goto(`${url}/#/sessions/${session}`);
  await page.getByRole('button', { name: 'Rewind' }).waitFor();
  await page.getByRole('table').waitFor();
  await save(page, 'session');

  const job = await stageJob(service, client);
  await page.setViewportSize({ width: 1200, height: 1092 });
  await page.goto(`${url}/#/jobs/${job}`);
  for (const part of ['.chart canvas', '.item-map canvas', '.item-list li', '.failures li'])
    await page.locator(part).first().waitFor();
  await save(page, 'job');

  await client.jobs.pause(job);
  await page.getByRole('button', { name: 'Resume' }).first().waitFor();
  await page.getByRole('button', { name: 'Group like changes' }).click();
  await page.getByRole('region', { name: 'Outliers' }).waitFor();
  await save(page, 'patterns', page.getByRole('region', { name: 'Patterns' }));
} finally {
  await browser.close();
  await service.dispose();
  await mock.close();
}
